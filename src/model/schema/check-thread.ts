import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { messageOf } from "../../lib/errors.ts";
import { startWorker } from "../../lib/start-worker.ts";
import type { CompileOptions } from "./compile.ts";
import type { Issue } from "./issues.ts";
import type { JsonSchema } from "./types.ts";

export interface CheckRequest {
  /** The same for every request with this schema. */
  readonly id: number;
  readonly schema: JsonSchema;
  readonly options: CompileOptions;
  readonly value: unknown;
}

export interface CheckReply {
  readonly issues?: Issue[];
  /** Why there is no verdict. */
  readonly error?: string;
  /** False if the check was quick after all, and only a busy machine made it seem slow. */
  readonly wasSlow: boolean;
}

const idleMs = 30_000;
/** For a worker that is stuck where its own timeouts cannot stop it. */
const stuckMs = 20_000;

let worker: Worker | undefined;
let expiry: NodeJS.Timeout | undefined;
let last: Promise<unknown> = Promise.resolve();
const lastOfSchema = new WeakMap<JsonSchema, Promise<CheckReply>>();

/** Checks a value in a worker thread. Schemas take turns, so one with many slow checks delays another by one of them. */
export function checkInWorker(request: CheckRequest): Promise<CheckReply> {
  const enqueue = (): Promise<CheckReply> => {
    const reply = last.then(() => exchange(request));
    last = reply;
    return reply;
  };
  const reply = lastOfSchema.get(request.schema)?.then(enqueue) ?? enqueue();
  lastOfSchema.set(request.schema, reply);
  return reply;
}

/** Never rejects. */
async function exchange(request: CheckRequest): Promise<CheckReply> {
  clearTimeout(expiry);
  try {
    worker ??= startWorker(new URL("./check.worker.js", import.meta.url));
    worker.ref();
    worker.postMessage(request);
    const [reply] = await once(worker, "message", { signal: AbortSignal.timeout(stuckMs) });
    worker.unref();
    expiry = setTimeout(stopWorker, idleMs).unref();
    return reply;
  } catch (error) {
    stopWorker();
    return { error: messageOf(error), wasSlow: true };
  }
}

function stopWorker(): void {
  void worker?.terminate();
  worker = undefined;
}
