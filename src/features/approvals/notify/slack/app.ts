import { startJob } from "../../../../lib/periodic-job.ts";
import { approvalsTopic } from "../../../../store/tables/approvals.ts";
import type { Host } from "../../../feature.ts";
import { Interactions } from "./interactions.ts";
import { SlackMessages } from "./messages.ts";
import type { SlackAppSettings } from "./settings.ts";
import { type Envelope, stayConnected } from "./socket.ts";

/** Takes clicks and updates messages until `signal` aborts. Resolves when the work under way has ended. */
export async function runSlackApp(host: Host, app: SlackAppSettings, signal: AbortSignal): Promise<void> {
  const { store, log } = host;
  const messages = new SlackMessages(host, app);
  const interactions = new Interactions(host, app);
  const handling = new Set<Promise<void>>();
  const onEnvelope = (envelope: Envelope): void => {
    const handled = interactions.handle(envelope).finally(() => handling.delete(handled));
    handling.add(handled);
  };
  const updates = startJob(
    () => messages.updateChanged(signal),
    (err) => log.warn({ err }, "Slack's messages could not be read from the store."),
  );
  const unsubscribe = store.changes.subscribe(approvalsTopic, updates.trigger);
  await stayConnected(app, onEnvelope, log, signal);
  unsubscribe();
  await Promise.all([updates.stop(), ...handling]);
}
