import { type CallToolResult, INTERNAL_ERROR, ProtocolError } from "@modelcontextprotocol/server";
import type { DetailedTask, Task, TaskStore } from "@modelcontextprotocol/server/ext/tasks";
import { isCut } from "../../features/catalogue/results/cap.ts";
import { fits } from "../../features/catalogue/tokens.ts";
import type { JsonObject } from "../../lib/json.ts";
import { isContent } from "../../model/content.ts";
import type { Succeeded } from "../../model/outcome.ts";
import type { Result } from "../../model/result.ts";
import type { Tool } from "../../model/tool.ts";
import type { PendingWork } from "../../pipeline/pending.ts";
import type { CallTask } from "./call-task.ts";
import type { CallTasks } from "./call-tasks.ts";
import type { Ended } from "./calls.ts";
import { keepMs } from "./ended-tasks.ts";
import { valueOrError } from "./errors.ts";
import { type Peer, senderOf } from "./exchange.ts";
import type { McpParts } from "./parts.ts";
import { toolResult } from "./tool-result.ts";

const pollIntervalMs = 2000;

/**
 * One caller's tasks, for a 2026 client: the calls that run as tasks, and approval requests and agent runs. A task of
 * the latter kinds has the id of its work, and its result comes from the status tool, through the pipeline.
 */
export class Tasks implements TaskStore {
  readonly #parts: McpParts;
  readonly #peer: Peer;
  readonly #calls: CallTasks;

  constructor(parts: McpParts, calls: CallTasks, peer: Peer) {
    this.#calls = calls;
    this.#parts = parts;
    this.#peer = peer;
  }

  /** Returns the task for a call whose work is still under way. */
  async handleFor({ result: { outcome, info }, tool }: Ended): Promise<CallToolResult | undefined> {
    if (!tool || tool.traits.role === "status") return undefined;
    const { name } = info.relayedFrom ?? tool;
    const id = this.#parts.features.all.map(({ pending }) => pending?.idIn(outcome, name)).find(Boolean);
    // The plain result names the work too, so it serves when the store cannot be read.
    const work = id && (await this.#find(id).catch(() => undefined));
    return work ? { resultType: "task", ...taskOf(work), content: [] } : undefined;
  }

  create(): Promise<Task> {
    return Promise.reject(new Error("A task begins only as a call, an approval request or an agent's run."));
  }

  async get(id: string): Promise<DetailedTask | undefined> {
    const task = this.#calls.find(this.#peer.caller, id);
    if (task) return detailedTask(task);
    const work = await this.#find(id);
    if (!work) return undefined;
    if (work.state === "cancelled") return { ...taskOf(work), status: "cancelled" };
    // Polls unfinished work too: a call that needs its caller's credentials runs only on such a poll.
    const polled = await this.#askAfter(work);
    const { outcome, info } = polled.result;
    if (work.state === "working") {
      const isWaiting = !outcome.ok && outcome.error.code === "APPROVAL_PENDING";
      return { ...taskOf(work), statusMessage: isWaiting ? `Its approval is ${outcome.error.status}.` : undefined };
    }
    const result = toolResult(polled);
    const tool = this.#parts.registry.catalogueFor(this.#peer.caller.personId).find(work.tool);
    if (outcome.ok && (tool?.output || tool?.traits.app?.hasApp) && !info.select)
      result.structuredContent = this.#structuredContent(polled.result, outcome, tool);
    return { ...taskOf(work), status: "completed", result };
  }

  /** Only a call asks for input: a client cannot approve. */
  async update(id: string, responses: JsonObject): Promise<boolean> {
    const task = this.#calls.find(this.#peer.caller, id);
    task?.answer(responses);
    return (task ?? (await this.#find(id))) !== undefined;
  }

  async cancel(id: string): Promise<boolean> {
    const task = this.#calls.find(this.#peer.caller, id);
    task?.cancel();
    if (task) return true;
    const work = await this.#find(id);
    if (work?.state === "working") await this.#askAfter(work, { cancel: true });
    return work !== undefined;
  }

  /** The status tool's answer may have been projected, and a client checks structured content against the tool's own schema. */
  #structuredContent(result: Result, outcome: Succeeded, tool: Tool): CallToolResult["structuredContent"] {
    if (isContent(outcome.value) && isCut(outcome.value.structured)) return outcome.value.structured;
    const structured = toolResult({ result: result.withOutcome(result.info.uncut ?? outcome), tool }).structuredContent;
    return structured && fits(JSON.stringify(structured), this.#parts.settings().results.maxTokens) ? structured : {};
  }

  async #askAfter({ statusCall }: PendingWork, more?: JsonObject): Promise<Ended> {
    const { caller, http } = this.#peer;
    const args = { ...statusCall.args, ...more };
    const sender = senderOf(this.#peer);
    const call = this.#parts.pipeline.begin({ tool: statusCall.tool, args, caller, entry: "mcp", http, sender });
    const result = await call.result;
    const { outcome } = result;
    // The work's own error is stored or names the work. Any other, such as a rate limit, is the poll's.
    if (!outcome.ok && !result.info.isReplay && !outcome.error.approvalId && !outcome.error.runId)
      valueOrError(outcome);
    return { result, tool: call.invocation.tool };
  }

  async #find(id: string): Promise<PendingWork | undefined> {
    if (!/^[\w-]{1,128}$/.test(id)) return undefined;
    try {
      return (
        await Promise.all(this.#parts.features.all.map(({ pending }) => pending?.find(id, this.#peer.caller)))
      ).find(Boolean);
    } catch (err) {
      this.#parts.log.error({ err }, "A task could not be read.");
      throw new ProtocolError(INTERNAL_ERROR, "The task cannot be read just now. Try again later.");
    }
  }
}

export function detailedTask(task: CallTask): DetailedTask {
  const { status, statusMessage, result, questions, createdAt, updatedAt } = task;
  const base = { ...taskOf(task), statusMessage, ttlMs: task.hasEnded ? updatedAt - createdAt + keepMs : null };
  if (result) return { ...base, status: "completed", result };
  if (status !== "input_required") return status === "cancelled" ? { ...base, status } : base;
  const asked = [...questions].map(([key, { request }]) => [key, { method: request.method, params: request.params }]);
  return { ...base, status, inputRequests: Object.fromEntries(asked) };
}

function taskOf({ id, createdAt, updatedAt }: PendingWork | CallTask): Task & { status: "working" } {
  return {
    taskId: id,
    status: "working",
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date(updatedAt).toISOString(),
    ttlMs: null,
    pollIntervalMs,
  };
}
