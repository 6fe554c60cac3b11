import type { Worker } from "node:worker_threads";
import { startWorker } from "../../../lib/start-worker.ts";

const idleMs = 30_000;

let spare: { worker: Worker; expiry: NodeJS.Timeout } | undefined;

/** Starting a thread costs far more than a script does, so the last one is kept for a while. Engines are never shared. */
export function takeWorker(): Worker {
  const worker = spare?.worker ?? newWorker();
  clearTimeout(spare?.expiry);
  spare = undefined;
  worker.ref();
  return worker;
}

export function keepWorker(worker: Worker): void {
  worker.unref();
  if (spare) void worker.terminate();
  else spare = { worker, expiry: setTimeout(() => takeWorker().terminate(), idleMs).unref() };
}

function newWorker(): Worker {
  // The thread's stack must exceed the engine's, so that an overflow is the script's own error.
  return startWorker(new URL("./script.worker.js", import.meta.url), { resourceLimits: { stackSizeMb: 32 } });
}
