import type { CallToolResult } from "@modelcontextprotocol/server";
import { randomId } from "../../lib/ids.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { InputRequest } from "../../model/client.ts";
import type { Tool } from "../../model/tool.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import { isAnswerTo } from "./abilities.ts";

/** A request for input that a task waits on. */
export interface Question {
  readonly request: InputRequest;
  /** Whether a 2025 client is being asked it now. */
  isSent?: boolean;
  answer(answer: JsonObject): void;
  fail(reason: unknown): void;
}

/** A call that goes on after its request was answered with a task. Times are in milliseconds. */
export class CallTask {
  readonly id: string = randomId("task", 16);
  readonly createdAt: number = Date.now();
  readonly questions = new Map<string, Question>();
  updatedAt: number = this.createdAt;
  statusMessage?: string;
  /** The tool that was called, or that made the result. */
  tool: Tool;
  result?: CallToolResult;
  /** Absent once the task has ended. */
  #call?: RunningCall;
  #isCancelled = false;
  #asked = 0;
  readonly #watchers = new Set<() => void>();

  constructor(call: RunningCall) {
    this.#call = call;
    this.tool = call.invocation.tool;
  }

  get status(): "working" | "input_required" | "completed" | "cancelled" {
    if (this.#isCancelled) return "cancelled";
    if (this.result) return "completed";
    return this.questions.size > 0 ? "input_required" : "working";
  }

  get hasEnded(): boolean {
    return this.#isCancelled || this.result !== undefined;
  }

  /** Calls `watcher` after each change. Returns the function that stops it. */
  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  report(message: string | undefined): void {
    if (this.hasEnded || message === undefined || message === this.statusMessage) return;
    this.statusMessage = message;
    this.#changed();
  }

  ask(request: InputRequest): Promise<JsonObject> {
    if (this.hasEnded) return Promise.reject(new Error("The task has ended."));
    const key = `input_${++this.#asked}`;
    return new Promise((resolve, reject) => {
      const closing =
        <Value>(settle: (value: Value) => void) =>
        (value: Value): void => {
          settle(value);
          if (this.questions.delete(key)) this.#changed();
        };
      this.questions.set(key, { request, answer: closing(resolve), fail: closing(reject) });
      this.#changed();
    });
  }

  /** A question whose answer is malformed stays open. */
  answer(responses: JsonObject): void {
    for (const [key, answer] of Object.entries(responses)) {
      const question = this.questions.get(key);
      if (question && isAnswerTo(question.request, answer)) question.answer(answer);
    }
  }

  cancel(): void {
    if (this.hasEnded) return;
    this.#isCancelled = true;
    this.#call?.cancel();
    this.#end();
  }

  complete(result: CallToolResult, tool: Tool): void {
    if (this.hasEnded) return;
    this.result = result;
    this.tool = tool;
    this.#end();
  }

  #end(): void {
    this.#call = undefined;
    this.statusMessage = undefined;
    for (const question of this.questions.values()) question.fail(new Error("The task has ended."));
    this.#changed();
  }

  #changed(): void {
    this.updatedAt = Date.now();
    for (const watcher of [...this.#watchers]) watcher();
  }
}
