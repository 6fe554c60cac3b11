import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../lib/errors.ts";
import { orderedId } from "../../lib/ids.ts";
import { canonicalJson, isJsonObject, type JsonObject } from "../../lib/json.ts";
import { redactedMarker, type Secrets } from "../../lib/secrets.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import type { Entry } from "../../model/invocation.ts";
import { unwrap } from "../../model/outcome.ts";
import { compileSchema } from "../../model/schema/schema.ts";
import type { Registry } from "../../registry/registry.ts";
import { type Actor, libraryActor, recordEvent } from "../../store/events.ts";
import { appendToFeed } from "../../store/feed.ts";
import type { Store } from "../../store/store.ts";
import type { CallRow } from "../../store/tables/audit.ts";
import { callerFacts } from "../audit/caller-facts.ts";
import type { Approval } from "./approval.ts";
import { requestedTool } from "./fingerprint.ts";
import { type ApprovalDetails, type ApprovalFilter, ApprovalListing } from "./listing.ts";
import { ApprovalQueue, type Verdict } from "./queue.ts";
import type { ApprovalRecord } from "./record.ts";
import { type Approver, localApprover, localVoter, voterOf } from "./voter.ts";

export interface ApproveOptions {
  /** Who decided, for the audit trail. */
  by?: string;
  /** Runs the call with these in place of the ones that were sent. */
  arguments?: JsonObject;
  /** The reply to an `ask_human`. */
  answer?: string;
}

export interface ApprovalServiceParts {
  readonly store: Store;
  readonly secrets: Secrets;
  /** Lets the tool itself check an edit, refinements included. Otherwise only the stored JSON Schema does. */
  readonly registry?: Pick<Registry, "catalogue">;
  readonly settings: () => Settings;
}

const strict = { isStrict: true };

/** Lists and decides requests. It needs only the store: a server that has the tool runs an approved call. */
export class ApprovalService {
  readonly #parts: ApprovalServiceParts;
  readonly #queue: ApprovalQueue;
  readonly #listing: ApprovalListing;
  readonly #entry: Entry;
  readonly #actor: Actor;
  readonly #operator?: Approver;

  /** `operator` is the signed-in approver. Without one, each decision names its own in `by`. */
  constructor(parts: ApprovalServiceParts, entry: Entry, actor: Actor = libraryActor, operator?: Approver) {
    this.#parts = parts;
    this.#queue = new ApprovalQueue(parts.store);
    this.#listing = new ApprovalListing(parts, operator ? voterOf(operator, parts.settings().roles) : localVoter());
    this.#operator = operator;
    this.#entry = entry;
    this.#actor = actor;
  }

  list(filter?: ApprovalFilter): Promise<ApprovalRecord[]> {
    return this.#listing.list(filter);
  }

  /** One request, with its tool's schema and the run's outcome. */
  get(id: string): Promise<ApprovalDetails> {
    return this.#listing.get(id);
  }

  /** Throws `ALREADY_EXISTS` when the request is no longer pending, and `INVALID_INPUT` for edits that its schema refuses. */
  async approve(id: string, { by: name, arguments: edited, answer }: ApproveOptions = {}): Promise<ApprovalRecord> {
    const by = this.#approver(name);
    const approval = await this.#listing.find(id);
    const { isQuestion, schema, args: sent } = approval.call;
    if (isQuestion !== Boolean(answer?.trim())) {
      throw new ToolError(
        "INVALID_INPUT",
        isQuestion ? `${id} is a question. Give an answer, or reject it.` : `${id} is a call, and takes no answer.`,
      );
    }
    if (edited === undefined) return this.#decide(approval, { status: "approved", by, answer });
    if (!isJsonObject(edited)) throw new ToolError("INVALID_INPUT", "The edited arguments must be an object.");
    const json = canonicalJson(edited);
    if (json.includes(redactedMarker) && !JSON.stringify(sent).includes(redactedMarker)) {
      throw new ToolError(
        "INVALID_INPUT",
        `The edited arguments hold "${redactedMarker}", which only stands in for a value.`,
      );
    }
    const args =
      json === canonicalJson(sent) ? undefined : unwrap(await compileSchema(schema, "input").check(edited, strict));
    if (args) await this.#checkWithTool(approval, args);
    return this.#decide(approval, { status: "approved", by, answer, args: args as JsonObject | undefined });
  }

  /** The caller is told the reason. */
  async reject(id: string, { reason, by }: { reason: string; by?: string }): Promise<ApprovalRecord> {
    if (typeof reason !== "string" || !reason.trim())
      throw new ToolError("INVALID_INPUT", "Give a reason: the caller is told it.");
    return this.#decide(await this.#listing.find(id), { status: "rejected", by: this.#approver(by), reason });
  }

  #approver(name = "operator"): Approver {
    return this.#operator ?? localApprover(name);
  }

  /** If this process lacks the tool, the server that runs the call checks the edit instead. */
  async #checkWithTool({ row }: Approval, args: unknown): Promise<void> {
    const { registry, settings } = this.#parts;
    const tool = registry && requestedTool(row, registry, settings().name);
    if (!tool) return;
    try {
      unwrap(await tool.input.check(structuredClone(args), strict));
    } catch (error) {
      throw isToolError(error) ? error : new ToolError("INVALID_INPUT", this.#parts.secrets.scrub(messageOf(error)));
    }
  }

  async #decide(approval: Approval, verdict: Verdict): Promise<ApprovalRecord> {
    const row = this.#auditRow(approval, verdict);
    const decided = await this.#queue.decide(approval.id, verdict, async (db) => {
      await db.insertInto("calls").values(row).execute();
      const action = verdict.status === "approved" ? "approval.approve" : "approval.reject";
      const details = { tool: approval.row.tool, decided_by: row.caller, edited: verdict.args && true };
      await recordEvent(db, this.#actor, action, approval.id, details);
      await appendToFeed(db, "calls", [row.id]);
    });
    if (decided) return this.#listing.record(decided);
    const { status, decided_by: by } = (await this.#listing.find(approval.id)).row;
    throw new ToolError(
      "ALREADY_EXISTS",
      `${approval.id} is ${status}${by ? `, decided by ${by}` : ""}, so it cannot be decided now.`,
    );
  }

  /** A decision gets its own audit row, nested under the call that asked. */
  #auditRow({ id, row, call }: Approval, { status, by, args }: Verdict): CallRow {
    const { caller, sender } = by;
    return {
      id: orderedId(),
      started_at: Date.now(),
      tool: `approval:${status}`,
      caller: caller.name ?? caller.id,
      caller_id: caller.id,
      caller_kind: "operator",
      person_id: caller.personId ?? null,
      entry: this.#entry,
      arguments: JSON.stringify({ tool: row.tool, edited: args ? true : undefined }),
      code: null,
      duration_ms: 0,
      parent_id: call.callId,
      run_id: call.run?.id ?? null,
      facts: JSON.stringify({ ...callerFacts(caller, sender), approval_id: id, decided_by: voterOf(by, {}).name }),
    };
  }
}
