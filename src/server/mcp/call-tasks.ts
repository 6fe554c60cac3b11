import type { CallToolResult } from "@modelcontextprotocol/server";
import { callerKey, type Principal } from "../../model/principal.ts";
import type { Result } from "../../model/result.ts";
import type { Tool } from "../../model/tool.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import type { CallTask } from "./call-task.ts";
import { EndedTasks } from "./ended-tasks.ts";
import type { McpParts } from "./parts.ts";

/** A running task holds a place among the calls in flight, with no connection open. */
export const maxRunningTasks = 50;

/** The calls that run as tasks in this process, and those that have ended. Each is its caller's alone. */
export class CallTasks {
  readonly #parts: McpParts;
  readonly #running = new Map<string, Map<string, CallTask>>();
  readonly #ended = new EndedTasks();

  constructor(parts: McpParts) {
    this.#parts = parts;
  }

  hasRoomFor(caller: Principal): boolean {
    return (this.#running.get(callerKey(caller))?.size ?? 0) < maxRunningTasks;
  }

  /** Keeps the task of a call that has started, and completes it with that call's result. */
  keep(task: CallTask, call: RunningCall, present: (ended: { result: Result; tool: Tool }) => CallToolResult): void {
    const owner = callerKey(call.invocation.caller);
    const running = this.#running.get(owner) ?? new Map<string, CallTask>();
    this.#running.set(owner, running.set(task.id, task));
    void call.result.then((result) => {
      const { tool } = call.invocation;
      task.complete(present({ result, tool }), result.info.relayedFrom ?? tool);
      running.delete(task.id);
      if (running.size === 0) this.#running.delete(owner);
      this.#ended.add(owner, task);
    });
  }

  /** A caller who has lost the tool since it answered has lost its result too. */
  find(caller: Principal, id: string): CallTask | undefined {
    const owner = callerKey(caller);
    const task = this.#running.get(owner)?.get(id) ?? this.#ended.get(owner, id);
    if (!task?.result || task.result.isError) return task;
    const view = this.#parts.pipeline.view(caller, "mcp");
    return view.allows(view.catalogue.find(task.tool.name) ?? task.tool) ? task : undefined;
  }

  /** Cancels the running tasks, since nobody could collect them. */
  close(): void {
    for (const tasks of this.#running.values()) for (const task of tasks.values()) task.cancel();
    this.#ended.clear();
  }
}
