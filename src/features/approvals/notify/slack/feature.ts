import { outsideEgress } from "../../../../isolation/egress/egress.ts";
import { loadUndici } from "../../../../isolation/egress/proxy/dispatcher.ts";
import type { Feature, Host } from "../../../feature.ts";
import { slackAppOf } from "./settings.ts";

/** Runs the Slack app while the gateway serves, and again when its settings change. Its libraries load only then. */
export function slackFeature(host: Host): Feature {
  let isServing = false;
  let current: { settings: string | undefined; controller: AbortController } | undefined;
  let ended: Promise<unknown> = Promise.resolve();

  function apply(): void {
    const app = isServing ? slackAppOf(host.settings()) : undefined;
    const settings = app && JSON.stringify(app);
    if (settings === current?.settings) return;
    current?.controller.abort();
    const controller = new AbortController();
    current = { settings, controller };
    if (!app) return;
    const run = async (): Promise<void> => {
      // Socket Mode imports undici, which must not take the place of Node's own.
      await loadUndici();
      await (await import("./app.ts")).runSlackApp(host, app, controller.signal);
    };
    ended = ended
      .then(() => outsideEgress(run))
      .catch((err: unknown) => host.log.error({ err }, "The Slack app has stopped."));
  }

  return {
    apply,
    serve() {
      isServing = true;
      apply();
    },
    stop() {
      isServing = false;
      apply();
    },
    close: () => ended,
    async prune() {
      const { db } = host.store;
      const requests = db.selectFrom("approvals").select("id");
      await db.deleteFrom("slack_messages").where("approval_id", "not in", requests).execute();
    },
  };
}
