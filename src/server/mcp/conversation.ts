import { CLIENT_CAPABILITIES_META_KEY, type JSONRPCMessage, LOG_LEVEL_META_KEY } from "@modelcontextprotocol/server";
import type { JsonObject } from "../../lib/json.ts";
import { type Client, type InputRequest, type MessageLevel, messageLevels } from "../../model/client.ts";
import { ToolError } from "../../model/errors.ts";
import type { Result } from "../../model/result.ts";
import type { Tool } from "../../model/tool.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import { type Ability, abilitiesOf, abilityFor, capabilitiesFor } from "./abilities.ts";
import { CallTask } from "./call-task.ts";
import { type Exchange, senderOf, withoutProtocolKeys } from "./exchange.ts";
import type { McpParts } from "./parts.ts";
import { Questions } from "./questions.ts";
import { scrubbed } from "./scrubbed.ts";

/** One call and its messages to and from the client. With a 2026 client it may span several exchanges. */
export class Conversation implements Client {
  readonly call: RunningCall;
  questions?: Questions;
  /** Set once the call goes on as a task, which then takes its progress and its questions. */
  task?: CallTask;
  /** The last request for input that the client did not support. */
  unmet?: { ability: Ability; message: string };
  readonly #parts: McpParts;
  #exchange: Exchange;
  #hasStarted = false;
  /** Set while an exchange waits on the call. */
  #endTurn?: (result: Result | undefined) => void;

  constructor(parts: McpParts, exchange: Exchange, tool: string | Tool, args: unknown, answers?: JsonObject) {
    this.#parts = parts;
    this.#exchange = exchange;
    if (answers) this.questions = new Questions(answers);
    const { caller, http } = exchange.peer;
    const sender = senderOf(exchange.peer, exchange.meta);
    const isForModel = !exchange.isByApp;
    this.call = parts.pipeline.prepare({ tool, args, caller, entry: "mcp", http, client: this, sender, isForModel });
  }

  /** Attaches an exchange to the call, and starts the call at its first turn. Resolves with the result, or `undefined` when input is needed or the call has become a task. */
  turn(exchange: Exchange): Promise<Result | undefined> {
    this.#exchange = exchange;
    return new Promise((resolve) => {
      const endTurn = (result: Result | undefined): void => {
        if (this.#endTurn === endTurn) this.#endTurn = undefined;
        resolve(result);
      };
      this.#endTurn = endTurn;
      exchange.onHangUp(() => {
        if (this.#endTurn === endTurn) this.call.cancel();
      });
      if (!this.#hasStarted) this.#parts.pipeline.start(this.call);
      this.#hasStarted = true;
      void this.call.result.then(endTurn);
      if (this.questions) this.#putQuestionsSoon();
    });
  }

  get meta(): JsonObject | undefined {
    return this.#exchange.meta && withoutProtocolKeys(this.#exchange.meta);
  }

  get capabilities(): JsonObject {
    return capabilitiesFor(this.#abilities ?? []);
  }

  /** Starts the call as a task, which no exchange waits on. */
  startAsTask(): CallTask {
    this.task = new CallTask(this.call);
    this.#parts.pipeline.start(this.call);
    return this.task;
  }

  /** Absent where the client takes no task. */
  get becomeTask(): Client["becomeTask"] {
    if (!this.task && !this.#exchange.takesTask) return undefined;
    return () => {
      if (this.task || !this.#endTurn || this.questions?.unanswered || !this.#exchange.takesTask?.()) return;
      this.task = new CallTask(this.call);
      this.#endTurn(undefined);
    };
  }

  /** Absent where the client did not ask for progress. */
  get progress(): Client["progress"] {
    if (this.task) return (update) => this.task?.report(this.#scrubbed(update).message);
    if (this.#exchange.meta?.progressToken === undefined) return undefined;
    return (update) => {
      const progressToken = this.#exchange.meta?.progressToken;
      if (progressToken === undefined || !Number.isFinite(update.progress)) return;
      this.#send({
        jsonrpc: "2.0",
        method: "notifications/progress",
        params: { progressToken, ...this.#scrubbed(update) },
      });
    };
  }

  tell(message: string, level: MessageLevel): void {
    const { isModern, meta, peer } = this.#exchange;
    const wanted = isModern ? meta?.[LOG_LEVEL_META_KEY] : (peer.session?.level ?? "info");
    const least = messageLevels.indexOf(wanted as MessageLevel);
    if (least < 0 || messageLevels.indexOf(level) < least) return;
    const params = this.#scrubbed({ level, logger: this.call.invocation.tool.name, data: message });
    this.#send({ jsonrpc: "2.0", method: "notifications/message", params });
  }

  async ask({ method, params = {}, key }: InputRequest): Promise<JsonObject> {
    const request = { method, params: this.#scrubbed(params), key };
    const { isModern, peer } = this.#exchange;
    const ability = abilityFor(request);
    const able = this.#abilities;
    if (!able?.includes(ability)) {
      const why = able ? "this client does not take it" : "this client's session is not known here. Connect again";
      this.unmet = {
        ability,
        message: `${this.call.invocation.tool.name} needs to ask for input by ${method}, and ${why}.`,
      };
      throw new ToolError("INVALID_INPUT", this.unmet.message);
    }
    if (this.task) return this.task.ask(request);
    const { signal } = this.call;
    if (!isModern && peer.session) return peer.session.ask(request, (message) => this.#send(message), signal);
    signal.throwIfAborted();
    this.questions ??= new Questions();
    const answer = this.questions.ask(request);
    this.#putQuestionsSoon();
    return new Promise((resolve, reject) => {
      const fail = (): void => reject(signal.reason);
      signal.addEventListener("abort", fail, { once: true });
      void answer.then(resolve).then(() => signal.removeEventListener("abort", fail));
    });
  }

  /** Undefined for a 2025 client that did not initialize with this process. */
  get #abilities(): readonly Ability[] | undefined {
    const { isModern, meta, peer } = this.#exchange;
    if (isModern) return abilitiesOf(meta?.[CLIENT_CAPABILITIES_META_KEY]);
    return peer.isJsonOnly ? [] : peer.session?.abilities;
  }

  /** Waits a turn of the event loop, so that questions asked together go out together. */
  #putQuestionsSoon(): void {
    setImmediate(() => {
      if (this.questions?.unanswered && !this.call.stopped) this.#endTurn?.(undefined);
    });
  }

  #scrubbed<Value extends object>(value: Value): Value {
    return scrubbed(this.#parts, value, this.#exchange.peer.caller);
  }

  #send(message: JSONRPCMessage): void {
    if (this.#endTurn && !this.#exchange.peer.isJsonOnly) this.#exchange.send(message);
  }
}
