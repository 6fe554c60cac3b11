import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../config/settings.ts";
import type { Directory } from "../../identity/directory.ts";
import type { Log } from "../../lib/log.ts";
import type { CallRequest, Invocation } from "../../model/invocation.ts";
import { Result } from "../../model/result.ts";
import type { RunningCall, Stage } from "../../pipeline/call.ts";
import type { Registry } from "../../registry/registry.ts";
import type { Store } from "../../store/store.ts";
import type { Deployment } from "../durable/deployment/deployment.ts";
import { Leases, renewEveryMs } from "../durable/lease.ts";
import type { Approval } from "./approval.ts";
import { Ballots } from "./ballots.ts";
import { Claims, type Reopening } from "./claims.ts";
import { toolToRun } from "./fingerprint.ts";
import { channelsOf } from "./notify/channels.ts";
import type { ApprovalQueue } from "./queue.ts";
import { Tally } from "./quorum.ts";

export interface RunnerParts {
  readonly queue: ApprovalQueue;
  readonly store: Store;
  readonly deployment: Deployment;
  readonly registry: Registry;
  readonly directory: Directory;
  readonly settings: () => Settings;
  readonly log: Log;
  begin(request: CallRequest): RunningCall;
}

/** A call that this process has claimed. */
interface Claim {
  readonly approval: Approval;
  /** Its votes, as they were counted just before the run. */
  readonly tally: Tally;
  /** Whether it may run. Set when it first reaches its handler. */
  start?: Promise<boolean>;
}

/** Runs approved calls through the pipeline, each at most once. */
export class Runner {
  readonly #parts: RunnerParts;
  readonly #stored: Claims;
  readonly #ballots: Ballots;
  readonly #starting = new Set<Promise<unknown>>();
  readonly #claims = new WeakMap<object, Claim>();
  readonly #leases: Leases<Claim>;
  #isStopped = false;

  constructor(parts: RunnerParts) {
    this.#parts = parts;
    this.#stored = new Claims(parts.store);
    this.#ballots = new Ballots(parts);
    this.#leases = new Leases({
      log: parts.log,
      everyMs: renewEveryMs,
      ownerOf: ({ approval }) => approval.row.owner,
      renew: (claims) => this.#stored.renew(claims.map(({ approval }) => approval.id)),
    });
  }

  /** The last stage before the handler. After a crash before this point, the call can still run. */
  readonly stage: Stage = (invocation, next) => {
    const claim = invocation.approval && this.#claims.get(invocation.approval);
    if (!claim) return next(invocation);
    claim.start ??= this.#stored.start(claim.approval).catch((err: unknown) => {
      this.#parts.log.error({ err }, `The start of ${claim.approval.id} could not be stored.`);
      return false;
    });
    return claim.start.then((mayRun) =>
      mayRun
        ? next(invocation)
        : Result.failure("UPSTREAM_ERROR", "The call was not run here, because its start could not be stored."),
    );
  };

  /** Starts every approved call that this process can, within each caller's share. */
  async startAll(): Promise<void> {
    const { queue, registry, settings } = this.#parts;
    for (const row of await this.#stored.claimable()) {
      if (!this.#leases.hasFreeSlot(row.owner)) continue;
      const approval = (await toolToRun(row, registry, settings().name)) && (await queue.get(row.id));
      if (!approval?.isReadable) continue;
      await this.start(approval).catch((err: unknown) =>
        this.#parts.log.error({ err }, `${row.id} could not be started.`),
      );
    }
  }

  /** Returns whether this process claimed and started the call. `http` is the requester's own request. */
  start(approval: Approval, http?: CallRequest["http"]): Promise<boolean> {
    const starting = this.#start(approval, approval.row.needs_request ? http : undefined);
    this.#starting.add(starting);
    return starting.finally(() => this.#starting.delete(starting));
  }

  /** Claims nothing more. Resolves when each call that was claimed has entered the pipeline. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.allSettled(this.#starting);
  }

  /** Resolves when the outcomes are stored. */
  close(): Promise<void> {
    return this.#leases.close();
  }

  async #start(approval: Approval, http: CallRequest["http"]): Promise<boolean> {
    const { queue, store, deployment, registry, settings, directory, begin } = this.#parts;
    const { id, row } = approval;
    const tool = await toolToRun(row, registry, settings().name);
    if (this.#isStopped || !tool || approval.status !== "approved" || (row.needs_request && !http)) return false;
    // A call that needs its caller's request runs in whichever replica that reaches.
    if (!row.needs_request && (await deployment.isKeptByAnother(approval.deployment))) return false;
    const difference = deployment.differenceFrom(approval.deployment, tool);
    if (difference) {
      if (!approval.warning) await this.#stored.explain(approval, difference);
      return false;
    }
    const asked = approval.call;
    const caller = await directory.current(asked.caller);
    if (!caller)
      await queue.cancel(id, "The requester's token was revoked, or has expired, or its person's access has ended.");
    await store.restores.check();
    const claimed = caller && (await this.#stored.claim(id));
    if (!claimed) return false;
    // Read from the claimed row, since the request may have been reopened and decided again meanwhile.
    const { decision } = claimed;
    const tally = await this.#ballots.recount(claimed);
    // A request that was approved in store format 1 has no ballot, and its one approval stands.
    if (claimed.row.ballot !== null && !tally.isMet) {
      const warning = "It was approved, but has not run: an approver has lost access, or a rule now asks for more.";
      await this.#stored.release(claimed, tally, this.#reopening(warning));
      return false;
    }
    if (deployment.differenceFrom(approval.deployment, tool)) {
      const warning = "It was approved, but has not run: the server was reloaded just as it was about to.";
      await this.#stored.release(claimed, tally, this.#reopening(warning));
      return false;
    }
    const decidedBy = tally.deciders || (claimed.row.decided_by ?? "");
    const { callId: requestCallId, onlyReads } = asked;
    // Where no gate is left, only the votes tell whether an approver or the requester let it run.
    const gates =
      tally.gates.length === 0 && tally.counted.some(({ canApprove }) => canApprove) ? undefined : tally.gates;
    const ref = { id, decidedBy, answer: decision.answer, requestCallId, gates, onlyReads };
    const claim: Claim = { approval: claimed, tally };
    this.#claims.set(ref, claim);
    const call = begin({
      tool,
      args: decision.args ?? asked.args,
      caller,
      entry: asked.entry,
      sender: asked.sender,
      run: asked.run,
      http,
      approval: ref,
    });
    this.#leases.hold(claim, this.#finish(claim, call));
    return true;
  }

  /** Retries until the store is back or the process ends, since the outcome exists nowhere else. */
  async #finish(claim: Claim, call: RunningCall): Promise<void> {
    const { id } = claim.approval;
    const ended = await call.result;
    const result = call.ranWithOwnAccount ? ended.withOutcome(ended.outcome, { isPrivate: true }) : ended;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#store(claim, result, call.invocation);
      } catch (err) {
        if (attempt === 1) this.#parts.log.error({ err }, `The outcome of ${id} could not be stored yet.`);
        if (this.#isStopped && attempt >= 3) return;
        await sleep(1000);
      }
    }
  }

  #store({ approval, tally, start }: Claim, result: Result, { id: callId, decision }: Invocation): Promise<void> {
    const { outcome } = result;
    if (!start && decision?.effect === "approve") {
      const stricter = new Tally({ gates: decision.gates ?? [], votes: tally.votes }, approval.call.caller);
      return this.#stored.release(
        approval,
        stricter,
        this.#reopening("It was approved, but has not run: the rules now ask for more."),
      );
    }
    if (start || outcome.ok || outcome.error.code !== "INVALID_INPUT" || !approval.decision.args) {
      return this.#stored.finish(approval, result, callId);
    }
    const refusal = `${approval.row.decided_by} approved it with edited arguments that the tool refuses, so it did not run.`;
    return this.#stored.dropEdit(approval, this.#reopening(`${refusal} ${outcome.error.message}`));
  }

  #reopening(warning: string): Reopening {
    const { settings, store } = this.#parts;
    return { warning, channels: channelsOf(settings(), store).map(({ key }) => key) };
  }
}
