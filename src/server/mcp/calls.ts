import {
  type CallToolResult,
  INVALID_PARAMS,
  type InputRequiredResult,
  MissingRequiredClientCapabilityError,
  ProtocolError,
} from "@modelcontextprotocol/server";
import { canonicalJson, type JsonObject } from "../../lib/json.ts";
import type { Failure } from "../../model/errors.ts";
import { failure } from "../../model/outcome.ts";
import { callerKey, type Principal } from "../../model/principal.ts";
import { Result } from "../../model/result.ts";
import type { Tool } from "../../model/tool.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import { portableName } from "../../registry/names.ts";
import { abilities } from "./abilities.ts";
import type { CallTask } from "./call-task.ts";
import { CallTasks, maxRunningTasks } from "./call-tasks.ts";
import { ConnectPrompt } from "./connect-prompt.ts";
import { Conversation } from "./conversation.ts";
import { valueOrError } from "./errors.ts";
import type { Exchange } from "./exchange.ts";
import type { McpParts } from "./parts.ts";
import { PerCaller } from "./per-caller.ts";

/** A call's result. `tool` is absent when none was called. */
export interface Ended {
  readonly result: Result;
  readonly tool?: Tool;
}

/** Converts a call's result to the request's reply. */
export interface Present<Reply> {
  (ended: Ended): Reply | Promise<Reply>;
  /** The reply for a call that goes on as a task. Needed if the exchange takes one. */
  task?(task: CallTask, call: RunningCall): Reply;
}

/** The encrypted state that a 2026 client carries between rounds. */
interface State {
  callId: string;
  round: number;
  answers: JsonObject;
  mayHaveWritten: boolean;
  expiresAt: number;
  /** The call has ended for lack of an account, and the client was asked to have it connected. */
  refusal?: Failure;
}

const connectKey = "connect";
const stateLifeMs = 3_600_000;
/** How long to keep the result of a write that finished between rounds. */
const outcomeLifeMs = 600_000;

/**
 * Runs requests through the pipeline. A call that asks a 2026 client for input waits here for the next round. If that
 * round finds no waiting call, a read is rerun with the answers so far; a write never is.
 */
export class Calls {
  readonly tasks: CallTasks;
  readonly #parts: McpParts;
  readonly #waiting = new PerCaller<Conversation>({
    max: 5000,
    maxPerCaller: 250,
    onDrop: ({ call }) => call.cancel(),
  });

  constructor(parts: McpParts) {
    this.#parts = parts;
    this.tasks = new CallTasks(parts);
  }

  async run<Reply>(
    exchange: Exchange,
    tool: string | Tool,
    args: unknown,
    present: Present<Reply>,
    /** The link that the person has just connected by, if this is the call's second run. */
    connectedBy?: string,
  ): Promise<Reply | InputRequiredResult> {
    const retry = connectedBy === undefined ? exchange.retry : undefined;
    const place = (): string => placeOf(exchange, tool, args);
    const state = retry?.state === undefined ? undefined : this.#open(retry.state, place());
    if (state?.refusal) {
      const prompt = ConnectPrompt.for(this.#parts, exchange, state.refusal);
      const isConnected = await prompt?.connected(retry?.responses[connectKey]);
      if (isConnected && !state.mayHaveWritten)
        return this.run(exchange, tool, args, present, state.refusal.connectUrl);
      return present({ result: refused(state.refusal, isConnected) });
    }
    const resumed = state && this.#resume(exchange, state);
    if (retry && !resumed && mayRepeatWrite(tool, state)) return present({ result: lost() });
    const answers = retry && { ...retry.responses, ...state?.answers };
    const conversation = resumed ?? new Conversation(this.#parts, exchange, tool, args, answers);

    const result = await conversation.turn(exchange);
    if (conversation.task && present.task) return present.task(conversation.task, conversation.call);
    if (!result) return this.#park(conversation, (state?.round ?? 0) + 1, place());
    const { call, unmet } = conversation;
    const { outcome } = result;
    if (unmet && exchange.isModern && !outcome.ok && outcome.error.message === unmet.message && !call.mayHaveWritten) {
      const requiredCapabilities = abilities[unmet.ability].capability;
      throw new MissingRequiredClientCapabilityError({ requiredCapabilities }, unmet.message);
    }
    const refusal = !outcome.ok && outcome.error.connectUrl !== undefined ? outcome.error : undefined;
    const prompt = refusal && refusal.connectUrl !== connectedBy && ConnectPrompt.for(this.#parts, exchange, refusal);
    if (!prompt) return present({ result, tool: call.invocation.tool });

    // A source's own tool was refused whole. Any other may have written before it needed the account.
    const isRefusedWhole = (result.info.relayedFrom ?? call.invocation.tool).origin.name === prompt.source.name;
    const mayHaveWritten = result.info.isReplay === true || (call.mayHaveWritten && !isRefusedWhole);
    if (exchange.isModern) {
      const asked = { callId: call.invocation.id, round: 0, answers: {}, mayHaveWritten, refusal };
      return this.#inputRequired({ [connectKey]: prompt.request }, asked, place());
    }
    const isConnected = await prompt.ask();
    if (isConnected && !mayHaveWritten) return this.run(exchange, tool, args, present, refusal.connectUrl);
    return present({ result: refused(refusal, isConnected) });
  }

  /** Starts a call that a 2025 client asks to have as a task. */
  startTask(exchange: Exchange, tool: Tool, args: unknown, present: (ended: Ended) => CallToolResult): CallTask {
    if (!this.tasks.hasRoomFor(exchange.peer.caller)) {
      const message = `A caller may have at most ${maxRunningTasks} running tasks. Wait for one, or cancel it.`;
      valueOrError(failure("RATE_LIMITED", message));
    }
    const conversation = new Conversation(this.#parts, exchange, tool, args);
    const task = conversation.startAsTask();
    this.tasks.keep(task, conversation.call, present);
    return task;
  }

  /** Cancels the tasks, and the calls that wait for input. */
  close(): void {
    this.tasks.close();
    this.#waiting.clear();
  }

  #park(conversation: Conversation, round: number, place: string): InputRequiredResult {
    const { call, questions } = conversation;
    const { id: callId, caller } = call.invocation;
    const state = { callId, round, answers: questions?.answers ?? {}, mayHaveWritten: call.mayHaveWritten };
    const id = `${callId} ${round}`;
    this.#waiting.set(caller, id, conversation);
    void call.result.then(() => this.#forget(caller, id, call.mayHaveWritten ? outcomeLifeMs : 0));
    return this.#inputRequired(questions?.unanswered, state, place);
  }

  #inputRequired(
    requests: JsonObject | undefined,
    state: Omit<State, "expiresAt">,
    place: string,
  ): InputRequiredResult {
    return {
      resultType: "input_required",
      inputRequests: requests as InputRequiredResult["inputRequests"],
      requestState: this.#parts.store.cipher.seal(
        JSON.stringify({ ...state, expiresAt: Date.now() + stateLifeMs }),
        place,
      ),
    };
  }

  #forget(caller: Principal, id: string, afterMs: number): void {
    setTimeout(() => this.#waiting.take(caller, id), afterMs).unref();
  }

  #resume({ peer, retry }: Exchange, { callId, round }: State): Conversation | undefined {
    const conversation = this.#waiting.take(peer.caller, `${callId} ${round}`);
    if (!conversation || (conversation.call.stopped && !conversation.call.mayHaveWritten)) return undefined;
    conversation.questions?.answer(retry?.responses ?? {});
    return conversation;
  }

  #open(sealed: string, place: string): State {
    try {
      // Base64 is read leniently, so text added after the padding would otherwise pass.
      const isIntact = Buffer.from(sealed, "base64").toString("base64") === sealed;
      const state: State = JSON.parse(this.#parts.store.cipher.open(sealed, place));
      if (isIntact && state.expiresAt > Date.now()) return state;
    } catch {
      // Refused below, with one message for every cause.
    }
    throw new ProtocolError(INVALID_PARAMS, "The requestState is expired, altered or another request's. Start again.");
  }
}

/** Ties a state to its caller and its request. */
function placeOf({ peer }: Exchange, tool: string | Tool, args: unknown): string {
  // A name that was unknown in one round is a tool in the next, if its caller has connected meanwhile.
  const name = portableName(typeof tool === "string" ? tool : tool.name);
  return canonicalJson(["request state", callerKey(peer.caller), name, args]);
}

/** With answers but no state, it is unknown how far the first round got. */
function mayRepeatWrite(tool: string | Tool, state: State | undefined): boolean {
  if (state) return state.mayHaveWritten;
  return typeof tool !== "string" && (tool.writes || tool.traits.role === "meta");
}

/** The failure of a call that lacked an account, and that is not run again. */
function refused(refusal: Failure, isConnected: boolean | undefined): Result {
  const message =
    "Your account is connected now. The call had begun, so it was not run again: check before you repeat it.";
  return new Result({ ok: false, error: isConnected ? { ...refusal, message, connectUrl: undefined } : refusal });
}

function lost(): Result {
  const message = "The call that asked for this input no longer waits here, and a write is never run twice.";
  return Result.failure("TIMEOUT", `${message} It may have made its change, so check before you repeat it.`, {
    outcomeUnknown: true,
  });
}
