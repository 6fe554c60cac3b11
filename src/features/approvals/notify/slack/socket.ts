import { setTimeout as sleep } from "node:timers/promises";
import { SocketModeClient } from "@slack/socket-mode";
import { getGlobalDispatcher } from "undici";
import { companyProxy } from "../../../../isolation/egress/proxy/company.ts";
import type { Log } from "../../../../lib/log.ts";
import { clientOptionsOf, failureOf, timeoutMs } from "./api.ts";
import type { SlackAppSettings } from "./settings.ts";

/** A click or a submitted form, as Socket Mode delivers it. */
export interface Envelope {
  readonly envelope_id: string;
  readonly body: unknown;
  /** Slack wants this within three seconds. */
  ack(response?: object): Promise<void>;
}

const maxPauseMs = 30_000;
/** A connection that ends sooner counts as a failure, so that a server that keeps hanging up is not flooded. */
const stableMs = 10_000;

/**
 * Keeps a Socket Mode connection open until `signal` aborts. The library's own reconnection is off, because it ends the
 * process with an unhandled rejection when Slack cannot be reached.
 */
export async function stayConnected(
  app: SlackAppSettings,
  onEnvelope: (envelope: Envelope) => void,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  let failures = 0;
  let lastWhy: string | undefined;
  while (!signal.aborted) {
    const began = performance.now();
    const failure = await connectOnce(app, onEnvelope, log, signal).then(() => undefined, failureOf);
    if (signal.aborted) return;
    if (failure && failure.why !== lastWhy)
      log.warn(`Slack cannot be reached (${failure.why}), so its buttons do nothing until it can.`);
    lastWhy = failure?.why;
    failures = performance.now() - began < stableMs || failure ? failures + 1 : 0;
    const pauseMs = failure?.retryAfter ? failure.retryAfter * 1000 : Math.min(100 * 2 ** failures, maxPauseMs);
    await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => undefined);
  }
}

/** Resolves when the connection has ended, and rejects if Slack never said hello. */
async function connectOnce(
  app: SlackAppSettings,
  onEnvelope: (envelope: Envelope) => void,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const { logger, ...clientOptions } = clientOptionsOf(app);
  // With a dispatcher of its own, the library can also end the TCP connection, which Slack leaves open.
  const dispatcher = companyProxy() && getGlobalDispatcher();
  const client = new SocketModeClient({
    appToken: app.appToken,
    autoReconnectEnabled: false,
    logger,
    clientOptions,
    dispatcher,
  });
  client.on("interactive", onEnvelope);
  const ended = new Promise((resolve) => client.once("disconnected", resolve));
  const disconnect = (): void => void client.disconnect();
  const helloTimer = setTimeout(disconnect, 2 * timeoutMs).unref();
  signal.addEventListener("abort", disconnect);
  try {
    if (!(await Promise.race([client.start().then(() => true), ended.then(() => false)])))
      throw new Error("its WebSocket did not open");
    clearTimeout(helloTimer);
    log.info("Connected to Slack.");
    await ended;
  } finally {
    clearTimeout(helloTimer);
    signal.removeEventListener("abort", disconnect);
  }
}
