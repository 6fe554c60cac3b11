import { parentPort } from "node:worker_threads";
import type { QuickJSHandle } from "quickjs-emscripten-core";
import { messageOf } from "../../../lib/errors.ts";
import { isJsonObject } from "../../../lib/json.ts";
import { limitPassedByText } from "../../../lib/json-limits.ts";
import { type Engine, newEngine } from "./engine.ts";
import { type FromWorker, type Job, overLimit, type Reply, type ScriptEnd, type ScriptLimits } from "./messages.ts";
import { prelude } from "./prelude.ts";
import { Printout } from "./printout.ts";

/** A much deeper value would overflow the stack of the thread that receives it. */
const maxLevels = 256;

parentPort?.on("message", async (job: Job) => run(job, await newEngine(job.limits.memoryMb)));

/** Most handles are never freed one by one: the whole engine is dropped with the script. */
function run({ code, limits, canCall, port, printout: shared }: Job, { vm, isExhausted }: Engine): void {
  const printout = new Printout(shared);
  let hasEnded = false;
  let unanswered = 0;
  let result: ScriptEnd | undefined;
  const post = (message: FromWorker): void => {
    if (!hasEnded) port.postMessage(message);
  };
  const end = (how: ScriptEnd, isIdle = false): void => {
    post({ end: isExhausted() ? overLimit("memory", limits) : how, isIdle: isIdle && !isExhausted() });
    hasEnded = true;
  };
  const receive = (handle: QuickJSHandle, use: (json: string) => void): void => {
    const json = vm.getString(handle);
    if (isExhausted() || Buffer.byteLength(json) > limits.outputBytes) end(overLimit("output", limits));
    else use(json);
  };

  const print = vm.newFunction("print", (text) => {
    if (!printout.add(JSON.parse(vm.getString(text)))) end(overLimit("output", limits));
  });
  const send = vm.newFunction("send", (number, json) => {
    const id = vm.getNumber(number);
    unanswered++;
    if (id > limits.calls) end(overLimit("calls", limits));
    else receive(json, (request) => post({ id, request }));
  });
  const finish = vm.newFunction("finish", (json) =>
    receive(json, (report) => {
      result = endOf(report, limits);
    }),
  );
  const setUp = vm.evalCode(prelude, "prelude").unwrap();
  const guest = vm.callFunction(setUp, vm.undefined, print, canCall ? send : vm.undefined, finish).unwrap();

  const advance = (step: () => unknown): void => {
    if (hasEnded) return;
    try {
      step();
      while (!result && !isExhausted() && vm.runtime.hasPendingJob()) vm.runtime.executePendingJobs(1).unwrap();
      if (result) end(result, true);
      else if (unanswered === 0 || isExhausted())
        end(error("The script waits for a promise that nothing will settle."));
    } catch (thrown) {
      end(error(messageOf(thrown)));
    }
  };
  port.on("message", ({ id, json }: Reply) => {
    unanswered--;
    advance(() => vm.newString(json).consume((text) => vm.callMethod(guest, "settle", [vm.newNumber(id), text])));
  });
  advance(() => {
    const body = vm.evalCode(`(async () => {${code}\n})`, "script", { type: "global" });
    return body.error ? vm.callMethod(guest, "fail", [body.error]) : vm.callMethod(guest, "start", [body.value]);
  });
}

function endOf(report: string, limits: ScriptLimits): ScriptEnd {
  // The report wraps the result in an object.
  const passed = limitPassedByText(report, { depth: maxLevels + 1, values: limits.values + 1 });
  if (passed === "values") return overLimit("values", limits);
  if (passed) return error(`The script's result nests more than ${maxLevels} levels deep.`);
  const { value, text, stack, thrown } = JSON.parse(report);
  if (text === undefined) return { ok: true, value };
  const line = /\bscript:(\d+)/.exec(stack)?.[1];
  const message = `${String(text).slice(0, 2000)}${line ? ` (line ${line})` : ""}`;
  return { ok: false, why: "error", message, thrown: isJsonObject(thrown) ? thrown : undefined };
}

function error(message: string): ScriptEnd {
  return { ok: false, why: "error", message };
}
