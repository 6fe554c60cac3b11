import type { RunResult } from "../../../features/agent/answer.ts";
import { toolNameOf } from "../../../features/agent/tools.ts";
import type { Watcher } from "../../../features/agent/watcher.ts";
import { ApprovalService } from "../../../features/approvals/service.ts";
import type { Core } from "../../../gateway/core.ts";
import { commandLine } from "../../../lib/command-line.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { maxHoldSeconds } from "../../../model/gate.ts";
import type { Outcome } from "../../../model/outcome.ts";
import type { Principal } from "../../../model/principal.ts";
import type { RunningCall } from "../../../pipeline/call.ts";
import { terminalActor } from "../../actor.ts";
import { decide } from "./decide.ts";
import type { Terminal } from "./terminal.ts";

interface Manner {
  isChat?: boolean;
  /** No text is streamed. */
  isQuiet?: boolean;
}

/** One caller's conversation with the agent, at a terminal. It goes through the pipeline like any client's. */
export class Dialogue {
  conversationId: string | undefined;
  readonly #core: Core;
  readonly #terminal: Terminal;
  readonly #caller: Principal;
  readonly #watcher: Watcher;
  readonly #tool: string;

  /** Throws when there is no agent. */
  constructor(core: Core, terminal: Terminal, caller: Principal, { isChat = false, isQuiet = false }: Manner = {}) {
    const { agent } = core.settings();
    const off = core.config.off.find(({ section }) => section === "agent");
    if (!agent)
      throw new Error(
        off ? `The agent is off: ${off.message}.` : "There is no agent. Add an `agent:` section to the config.",
      );
    this.#core = core;
    this.#terminal = terminal;
    this.#caller = caller;
    this.#watcher = { isChat, watch: (event) => (isQuiet && event.type === "text" ? undefined : terminal.show(event)) };
    this.#tool = toolNameOf(agent);
  }

  /** Sees a run to its end. With nobody at the terminal it stops at a gate, and if the person leaves it is cancelled. */
  async say(prompt: string): Promise<Outcome<RunResult>> {
    const terminal = this.#terminal;
    const first = this.#begin(this.#tool, { prompt, conversation_id: this.conversationId });
    let outcome = await this.#untilLeft(first);
    const { run_id: id, conversation_id: conversationId } = (await first.result).info.facts ?? {};
    if (typeof conversationId === "string") this.conversationId = conversationId;
    for (;;) {
      if (terminal.signal.aborted && id)
        return this.#begin("agent_status", { run_id: id, cancel: true }).outcome as Promise<Outcome<RunResult>>;
      if (outcome.ok ? outcome.value.status !== "running" : outcome.error.code !== "APPROVAL_PENDING") return outcome;
      if (!outcome.ok && outcome.error.status === "pending") {
        if (!terminal.hasPerson) return outcome;
        await decide(outcome.error.approvalId ?? "", new ApprovalService(this.#core, "cli", terminalActor()), terminal);
      }
      if (!terminal.signal.aborted)
        outcome = await this.#untilLeft(this.#begin("agent_status", { run_id: id, wait_s: maxHoldSeconds }));
    }
  }

  /** Shows how a run ended. Says whether it was with an answer. */
  report(outcome: Outcome<RunResult>): boolean {
    const terminal = this.#terminal;
    if (outcome.ok) {
      const { answer } = outcome.value;
      if (answer === undefined) terminal.remark("The run was cancelled.");
      else terminal.conclude(answer);
      for (const note of outcome.notes ?? []) terminal.remark(note);
      return answer !== undefined;
    }
    const { code, message, approvalId } = outcome.error;
    const advice = `The run is suspended, and there is no terminal to ask at. See \`${commandLine(`approvals show ${approvalId}`)}\`, decide it, and run this again.`;
    terminal.remark(`${code}: ${code === "APPROVAL_PENDING" ? advice : message}`);
    return false;
  }

  #begin(tool: string, args: JsonObject): RunningCall {
    return this.#core.pipeline.begin({ tool, args, caller: this.#caller, entry: "cli", client: this.#watcher });
  }

  #untilLeft(call: RunningCall): Promise<Outcome<RunResult>> {
    return call.cancelOn(this.#terminal.signal).outcome as Promise<Outcome<RunResult>>;
  }
}
