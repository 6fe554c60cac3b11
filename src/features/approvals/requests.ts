import type { Kysely } from "kysely";
import type { Settings } from "../../config/settings.ts";
import { canonicalJson } from "../../lib/json.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { maxHoldSeconds } from "../../model/gate.ts";
import type { Invocation } from "../../model/invocation.ts";
import { ownerKey, type Principal } from "../../model/principal.ts";
import { Result } from "../../model/result.ts";
import type { RunningCall } from "../../pipeline/call.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { isByModel } from "../../policy/destinations/by-model.ts";
import { onlyReads } from "../../policy/read-only.ts";
import type { Tables } from "../../store/format.ts";
import type { Store } from "../../store/store.ts";
import { approvalsTopic } from "../../store/tables/approvals.ts";
import type { Watch } from "../../store/waiting.ts";
import { markCollected, waitForOutcome } from "../durable/collect.ts";
import type { Deployment } from "../durable/deployment/deployment.ts";
import { answerFor, withNote } from "./answer.ts";
import type { Approval, GatedCall } from "./approval.ts";
import { fingerprintOf } from "./fingerprint.ts";
import type { Notifier } from "./notify/notifier.ts";
import { takePreview } from "./preview/take.ts";
import type { ApprovalQueue } from "./queue.ts";
import type { Runner } from "./runner.ts";

export interface RequestParts {
  readonly store: Store;
  readonly deployment: Deployment;
  readonly pipeline: Pick<Pipeline, "preview">;
  readonly secrets: Secrets;
  readonly queue: ApprovalQueue;
  readonly runner: Runner;
  readonly notifier: Notifier;
  readonly settings: () => Settings;
  /** Aborts at shutdown, so that waiting calls return at once. */
  readonly closing: AbortSignal;
}

/** Queues gated calls and returns their outcomes to the caller. */
export class Requests {
  readonly #parts: RequestParts;

  constructor(parts: RequestParts) {
    this.#parts = parts;
  }

  /** Queues a gated call, or joins an identical one. */
  async ask(call: RunningCall): Promise<Result> {
    const { queue, deployment, notifier, settings } = this.#parts;
    const { invocation } = call;
    const { tool, caller } = invocation;
    const { expireAfterSeconds, maxOpen } = settings().approvals;
    const found = await queue.request({
      ...this.#keysOf(invocation),
      // The policy lets no anonymous caller ask.
      owner: ownerKey(caller) as string,
      tool: tool.name,
      call: gatedCall(invocation),
      deployment: deployment.describe(tool),
      isOwn: this.#isOwn(invocation),
      needsRequest: Boolean(tool.traits.needsRequest && invocation.http),
      lifetimeMs: expireAfterSeconds * 1000,
      maxOpen,
      channels: notifier.channels().map(({ key }) => key),
    });
    if (!found) {
      const message = `This caller has ${maxOpen} requests waiting for approval, which is the most allowed. Wait for a decision, or cancel one.`;
      return Result.failure("RATE_LIMITED", message, { retryAfterSeconds: 60 });
    }
    if (!found.isNew) return this.#answerRepeat(found.approval, call);
    if (tool.definition.preview)
      await takePreview(this.#parts, found.approval, this.#parts.pipeline.preview(invocation, invocation.id));
    notifier.trigger();
    return this.collect(found.approval, call, waitSecondsOf(invocation));
  }

  /** Joins an identical call that is already queued, if any. */
  async join(call: RunningCall): Promise<Result | undefined> {
    const { invocation } = call;
    const earlier = await this.#parts.queue.joinable(this.#keysOf(invocation).identity, this.#isOwn(invocation));
    return earlier && this.#answerRepeat(earlier, call);
  }

  /** Whether an identical call has a request that stands for this one. A nested call collects no outcome, so only an open one does. */
  async isQueued(invocation: Invocation, db: Kysely<Tables>): Promise<boolean> {
    const earlier = await this.#parts.queue.joinable(this.#keysOf(invocation).identity, this.#isOwn(invocation), db);
    return earlier !== undefined && (earlier.isOpen || invocation.decision?.effect === "approve");
  }

  /** Returns a request only to the caller who made it. */
  async own(id: string, caller: Principal): Promise<Approval | undefined> {
    const approval = await this.#parts.queue.get(id);
    return approval?.row.owner === ownerKey(caller) ? approval : undefined;
  }

  /** Returns the gated call's result, waiting up to `seconds` for it. */
  async collect(first: Approval, call: RunningCall, seconds: number): Promise<Result> {
    const { queue, runner, store, closing } = this.#parts;
    let startedHere = false;
    const read = async (watch: Watch): Promise<Approval> => {
      watch(approvalsTopic, first.id);
      const current = (await queue.get(first.id)) ?? first;
      if (current.status !== "approved") return current;
      if (await runner.start(current, call.invocation.http)) startedHere = true;
      return (await queue.get(first.id)) ?? current;
    };
    const isFinal = ({ isOpen }: Approval): boolean => !isOpen;
    const wasStarted = ({ isOpen, status }: Approval): boolean => startedHere && isOpen && status !== "pending";
    const wait = { read, isFinal, seconds, closing, wasStarted, isRunningHere: wasStarted };
    const approval = first.status === "pending" && seconds === 0 ? first : await waitForOutcome(store, call, wait);
    await markCollected(store, call, "approvals", approval);
    const isReplay = approval.status === "done";
    const tool = isReplay ? call.view.catalogue.find(approval.row.tool) : undefined;
    const isRelayed = tool && tool.name !== call.invocation.tool.name;
    return new Result(answerFor(approval, queue.now()), {
      facts: { approval_id: approval.id },
      isReplay,
      isWithheld: approval.result?.info.isWithheld,
      ...(isRelayed && { relayedFrom: tool, select: approval.call.select }),
    });
  }

  async #answerRepeat(approval: Approval, call: RunningCall): Promise<Result> {
    const result = await this.collect(approval, call, waitSecondsOf(call.invocation));
    const note = "This is the result of the identical call that was approved earlier. It did not run again.";
    return approval.status === "done" ? result.withOutcome(withNote(result.outcome, note)) : result;
  }

  #isOwn({ tool }: Invocation): (earlier: Approval) => boolean {
    return (earlier) => !this.#parts.deployment.differenceFrom(earlier.deployment, tool);
  }

  #keysOf({ tool, caller, sentJson }: Invocation): { fingerprint: string; identity: string } {
    const fingerprint = fingerprintOf(tool, this.#parts.settings().name);
    return {
      fingerprint,
      identity: this.#parts.store.cipher.digest(canonicalJson([ownerKey(caller), fingerprint, JSON.parse(sentJson)])),
    };
  }
}

/** An agent's run suspends instead of waiting. */
function waitSecondsOf({ tool, run }: Invocation): number {
  return tool.hitlMode === "wait" && !run ? maxHoldSeconds : 0;
}

function gatedCall(invocation: Invocation): GatedCall {
  const { id, caller, entry, sender, run, select, tool, sentJson, decision, parent } = invocation;
  return {
    callId: id,
    caller,
    entry,
    sender,
    run,
    args: JSON.parse(sentJson),
    select,
    description: tool.description,
    risk: tool.risk,
    schema: tool.input.original,
    redact: tool.definition.redact ?? [],
    isQuestion: tool.traits.asksHuman === true,
    onlyReads: onlyReads(parent) || undefined,
    gates: decision?.gates,
    destinations: decision?.destinations,
    isByModel: isByModel(invocation),
  };
}
