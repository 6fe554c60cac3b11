import { type AgentSettings, missingKey } from "../../config/sections/agent.ts";
import { outsideEgress } from "../../isolation/egress/egress.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import type { CallOrigin } from "../../model/invocation.ts";
import { failure, failureOf, type Outcome } from "../../model/outcome.ts";
import { runsTopic } from "../../store/tables/runs.ts";
import { Leases } from "../durable/lease.ts";
import { ActiveRun, RunReleased, storeIsDown } from "./active-run.ts";
import { askFunction } from "./function.ts";
import type { AgentParts } from "./parts.ts";
import type { Run } from "./run.ts";

/** Stops a run that crashes each process that resumes it. */
const maxTakeovers = 3;
/** How long servers leave a run to the terminal that began it, which can show its progress. */
const terminalFirstMs = 5000;

/** How often a process looks whether its runs are still its own. */
const checkEveryMs = 1000;

/** Works on runs until each ends or suspends. */
export class Runner {
  readonly #parts: AgentParts;
  readonly #leases: Leases<ActiveRun>;
  /** Set with the first run, so that a process that has none does not follow the store. */
  #unsubscribe?: () => void;
  #isStopped = false;

  constructor(parts: AgentParts) {
    this.#parts = parts;
    this.#leases = new Leases({
      log: parts.log,
      everyMs: checkEveryMs,
      ownerOf: ({ run }) => run.row.owner,
      renew: (all) => this.#renewLeases(all),
    });
  }

  /** Starts a run that this process has just stored and claimed. */
  start(run: Run, agent: AgentSettings, from: CallOrigin): void {
    this.#activate(new ActiveRun(run, agent, this.#parts, from), false);
  }

  /** Claims and resumes a run, if it belongs to this deployment and agent. Returns whether it did. */
  async resume(run: Run, from?: CallOrigin): Promise<boolean> {
    const { runs, store, registry, deployment } = this.#parts;
    const agent = this.#agentFor(run.row);
    const tool = registry.catalogue.find(run.row.tool);
    if (!agent || !tool || this.#isStopped) return false;
    // An approved call that needs its caller's request runs in whichever replica that reaches.
    const gate = from?.http && run.row.approval_id ? await this.#parts.approvals.get(run.row.approval_id) : undefined;
    if (!gate?.row.needs_request && (await deployment.isKeptByAnother(run.deployment))) return false;
    const difference = deployment.differenceFrom(run.deployment, tool);
    if (difference) {
      if (!run.warning) await runs.explain(run, difference);
      return false;
    }
    await store.restores.check();
    const claimed = await runs.claim(run);
    if (claimed) this.#activate(new ActiveRun(claimed, agent, this.#parts, from), true);
    return Boolean(claimed);
  }

  /** Resumes every run of this agent that waits for a process. */
  async resumeAll(tool: string): Promise<void> {
    const { runs, settings, log } = this.#parts;
    for (const { run, since } of await runs.resumable(settings().name, tool)) {
      if (!this.#leases.hasFreeSlot(run.row.owner)) continue;
      try {
        if (run.request.entry !== "cli" || Date.now() - since > terminalFirstMs) await this.resume(run);
      } catch (err) {
        log.debug({ err }, `${run.id} could not be resumed.`);
      }
    }
  }

  holds(id: string): boolean {
    return this.#leases.held.some(({ run }) => run.id === id);
  }

  /** Begins no further step. A write that is under way is left to end. */
  stop(): void {
    this.#isStopped = true;
    for (const active of this.#leases.held) active.stop(shutdownOf(active));
  }

  /** Resolves when every run has been handed back. */
  close(): Promise<void> {
    return this.#leases.close().finally(this.#unsubscribe);
  }

  /** The run's agent, if this process has it and its API key. */
  #agentFor({ gateway, tool }: Run["row"]): AgentSettings | undefined {
    const { settings, registry } = this.#parts;
    const { name, agent } = settings();
    const isHere = name === gateway && registry.catalogue.find(tool)?.traits.role === "agent";
    return isHere && agent && !missingKey(agent) ? agent : undefined;
  }

  #activate(active: ActiveRun, isResumed: boolean): void {
    const { store, log } = this.#parts;
    if (this.#isStopped) active.stop(shutdownOf(active));
    outsideEgress(() => {
      this.#unsubscribe ??= store.changes.subscribe(runsTopic, () => this.#leases.renewNow());
      const work = this.#work(active, isResumed).catch((err: unknown) =>
        log.error({ err }, `${active.run.id} could not be handed back.`),
      );
      this.#leases.hold(active, work);
    });
  }

  /** Renews each lease, and stops work on a run that was cancelled or taken over. */
  async #renewLeases(all: readonly ActiveRun[]): Promise<void> {
    const holders = await this.#parts.runs.holdersOf(all.map(({ run }) => run.id));
    for (const active of all) {
      if (holders.includes(active.run.row.holder)) await active.renew();
      else active.stop(new RunReleased("The run was cancelled, or another process has it."));
    }
  }

  async #work(active: ActiveRun, isResumed: boolean): Promise<void> {
    const { runs, approvals, log } = this.#parts;
    active.startClock();
    try {
      const outcome = await this.#ask(active, isResumed).catch((thrown: unknown) => this.#failureOf(active, thrown));
      await (outcome
        ? this.#end(active, outcome)
        : active.save({ status: "suspended", approval_id: active.approvalId }));
    } catch (thrown) {
      if (!(thrown instanceof RunReleased)) throw thrown;
      if (thrown.cause) log.error({ err: thrown.cause }, `${active.run.id} goes on when its lease has lapsed.`);
      // With its lease given up, the next process goes on at once.
      if (this.#isStopped) await runs.save(active.run, { status: "running" });
      // It may have been cancelled just as it asked.
      if (active.approvalId && !(await runs.get(active.run.id))?.isOpen)
        await approvals.cancel(active.approvalId, runEnded);
    } finally {
      active.stopClock();
    }
  }

  /** Returns `undefined` when the run needs an approval. */
  async #ask(active: ActiveRun, isResumed: boolean): Promise<Outcome<string> | undefined> {
    const { run, agent } = active;
    if (isResumed) active.steps.push(...(await this.#parts.runs.stepsOf(run.id).catch(storeIsDown)));
    if (isResumed && (agent.run || run.request.isFunction)) {
      return failure("INTERNAL_ERROR", "The agent's process stopped, and a function cannot go on in another.");
    }
    if (run.row.restored_at !== null) {
      if (!(await this.#wasApprovedAgain(run))) return failure("INTERNAL_ERROR", restoredRun, { outcomeUnknown: true });
      await active.save({ restored_at: null });
    }
    if (run.row.takeovers > maxTakeovers) {
      return failure(
        "INTERNAL_ERROR",
        `The run was given up, since ${run.row.takeovers} processes stopped while they had it.`,
      );
    }
    return agent.run ? askFunction(active, agent.run) : (await import("./model/loop.ts")).askModel(active);
  }

  /** An approval given after the restore warning confirms that the run never got past that call. */
  async #wasApprovedAgain({ row }: Run): Promise<boolean> {
    const gate = row.approval_id ? await this.#parts.approvals.get(row.approval_id).catch(storeIsDown) : undefined;
    return gate !== undefined && gate.row.restored_at !== null && /^(approved|running|done)$/.test(gate.status);
  }

  #failureOf({ signal, run }: ActiveRun, thrown: unknown): Outcome<string> {
    const err = signal.aborted ? signal.reason : thrown;
    if (err instanceof RunReleased) throw err;
    if (isToolError(err)) return failureOf(err);
    this.#parts.log.error({ err, run_id: run.id }, `${run.row.tool} failed.`);
    return failure(
      "INTERNAL_ERROR",
      "The agent failed unexpectedly. The cause is in the server's log, under this run's id.",
    );
  }

  async #end(active: ActiveRun, outcome: Outcome<string>): Promise<void> {
    if (active.approvalId) await this.#parts.approvals.cancel(active.approvalId, runEnded);
    await active.save({ status: outcome.ok ? "completed" : "failed", outcome });
  }
}

const restoredRun =
  "The run comes from a backup or a copy of the store, and may have gone on since that was made. It was ended, so that no write is repeated.";

export const runEnded = "The agent's run that asked for it has ended.";

function shutdownOf({ agent }: ActiveRun): ToolError | RunReleased {
  const message = "The run was stopped, because the gateway is shutting down.";
  return agent.run ? new ToolError("TIMEOUT", message) : new RunReleased(message);
}
