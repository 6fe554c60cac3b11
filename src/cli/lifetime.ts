import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Host } from "../features/feature.ts";
import type { Log } from "../lib/log.ts";

const stopSignals: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM"];

/** Reads the config file again, as SIGHUP asks. */
export function reloadConfig({ log, configWatch }: Host): void {
  log.info("Reading the config again, on SIGHUP.");
  void configWatch?.reload();
}

/** Keeps a SIGHUP from ending a server that is still starting. It reads its config again once it has started. */
export function surviveHangUp(): void {
  process.on("SIGHUP", () => undefined);
}

/** Resolves when a server is asked to end, has lost its terminal, or has stopped by itself. Any other SIGHUP reloads. */
export function untilStopped(host: Host): Promise<void> {
  const { log, shutdown } = host;
  const terminals = [0, 1, 2].filter(isatty);
  const hungUp = new Promise<void>((resolve) => {
    process.on("SIGHUP", () => (terminals.every(isatty) ? reloadConfig(host) : resolve()));
  });
  const failed = new Promise<void>((resolve) => {
    const check = (): void => {
      if (!shutdown.hasFailed) return;
      process.exitCode = 1;
      resolve();
    };
    shutdown.beforeDrain(check);
    check();
  });
  return Promise.race([failed, hungUp, untilSignalled(log, stopSignals)]);
}

/** Fails the readiness probe and waits, since a request that a proxy sends as its connection closes is lost. */
export async function announceStop({ settings, shutdown, log }: Host): Promise<void> {
  const seconds = settings().server.stopDelaySeconds;
  if (seconds === 0 || shutdown.hasBegun) return;
  shutdown.isAnnounced = true;
  log.info(`Stopping in ${seconds} s (server.stop_delay_s).`);
  await sleep(seconds * 1000);
}

/**
 * Resolves when the process is asked to end; a second signal ends it at once.
 * Until then nothing that a tool throws outside its call, as from a timer, takes the server down.
 */
export function untilSignalled(
  log: Log,
  signals: readonly NodeJS.Signals[] = [...stopSignals, "SIGHUP"],
): Promise<void> {
  process.on("uncaughtException", (err) => log.error({ err }, "An exception was thrown outside any call."));
  return new Promise((resolve) => {
    const onSignal = (): void => {
      for (const signal of signals) process.off(signal, onSignal);
      resolve();
    };
    for (const signal of signals) process.on(signal, onSignal);
  });
}
