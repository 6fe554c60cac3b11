import { parentPort } from "node:worker_threads";
import { messageOf } from "../../lib/errors.ts";
import { runWithTimeout } from "../../lib/timeout.ts";
import type { CheckReply, CheckRequest } from "./check-thread.ts";
import { type Check, type Engine, loadCompiler } from "./compile.ts";
import { linearTest } from "./linear-regexp.ts";

// Checks the values that took too long on the event loop, one at a time.

const compiler = loadCompiler();
const nativeMs = 20;
const maxMs = 1000;
const maxCompiled = 100;
const compiled = new Map<string, Check>();

const native: Engine = (pattern) => (text) => pattern.test(text);

/** The language's own engine is tried first. It is far quicker than RE2 unless it backtracks. */
async function answer({ id, schema, options, value }: CheckRequest): Promise<CheckReply> {
  const compile = await compiler;
  if (compiled.size > maxCompiled) compiled.clear();
  for (const [engine, ms] of [
    [native, nativeMs],
    [linearTest, maxMs],
    [native, maxMs],
  ] as const) {
    const key = `${id} ${options.isHasty} ${engine === native}`;
    const check = compiled.get(key) ?? compile(schema, options, engine);
    const result = runWithTimeout(ms, () => ({ issues: check(value) }));
    // RE2 builds its states as it goes, so one that was interrupted is not used again.
    if (result || engine === native) compiled.set(key, check);
    else compiled.delete(key);
    if (result) return { ...result, wasSlow: ms === maxMs };
  }
  return { error: `it takes more than ${maxMs} ms.`, wasSlow: true };
}

parentPort?.on("message", async (request: CheckRequest) => {
  try {
    parentPort?.postMessage(await answer(request));
  } catch (error) {
    parentPort?.postMessage({ error: messageOf(error), wasSlow: true } satisfies CheckReply);
  }
});
