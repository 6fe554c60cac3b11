import type { JsonObject } from "../../lib/json.ts";
import type { Gate, UnknownDestination } from "../../model/decision.ts";
import type { Risk } from "../../model/gate.ts";
import type { CallRequest, Entry, Sender } from "../../model/invocation.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { Principal } from "../../model/principal.ts";
import type { Result } from "../../model/result.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import { resultFromText } from "../../model/stored-outcome.ts";
import type { ApprovalRow, ApprovalStatus } from "../../store/tables/approvals.ts";
import { SealedRow } from "../durable/sealed.ts";
import type { StoredPreview } from "./preview/stored.ts";
import { type Ballot, Tally } from "./quorum.ts";

/** A stored call, which any process can show or run. It never contains an HTTP header. */
export interface GatedCall {
  callId: string;
  caller: Principal;
  entry: Entry;
  sender?: Sender;
  run?: CallRequest["run"];
  /** As sent. */
  args: JsonObject;
  /** The caller's projection of the result. */
  select?: string;
  description: string;
  risk: Risk;
  schema: JsonSchema;
  redact: readonly string[];
  /** Those that were not known when it was asked. */
  destinations?: readonly UnknownDestination[];
  /** A model chose it, so the destinations of an edit are judged too. */
  isByModel?: boolean;
  /** It is `ask_human`: the operator gives an answer. */
  isQuestion: boolean;
  /** It was made through `call_readonly`. */
  onlyReads?: boolean;
  /** What the policy asked for when the call was made. */
  gates?: readonly Gate[];
  /** When it last became pending again, after it had been approved. */
  reopenedAt?: number;
}

export interface ApprovalDecision {
  reason?: string;
  answer?: string;
  /** Replaces the arguments that were sent. */
  args?: JsonObject;
  /** Replaces the call's own, once it has been edited. */
  destinations?: readonly UnknownDestination[];
}

/** Store format 1 knew only the tool's own gate, and did not name it. */
const formatOneGates: readonly Gate[] = [{ kind: "tool", rule: "approval", quorum: 1 }];

export class Approval extends SealedRow<ApprovalRow> {
  #call?: GatedCall;
  #result?: Result;

  get status(): ApprovalStatus {
    return this.row.status;
  }

  get isOpen(): boolean {
    return openStatuses.includes(this.status);
  }

  /** False if it was encrypted with another key. */
  get isReadable(): boolean {
    try {
      return Boolean(this.call && this.decision && this.tally);
    } catch {
      return false;
    }
  }

  get call(): GatedCall {
    this.#call ??= this.json("request") as GatedCall;
    return this.#call;
  }

  get decision(): ApprovalDecision {
    return this.json("decision") ?? {};
  }

  /** Its gates, which an edit or a change of the rules may have replaced, and its votes. */
  get tally(): Tally {
    const ballot = this.json<Ballot>("ballot") ?? { gates: this.call.gates ?? formatOneGates, votes: [] };
    return new Tally(ballot, this.call.caller);
  }

  /** The destinations that are not known, in the arguments that would run. */
  get destinations(): readonly UnknownDestination[] {
    return this.decision.destinations ?? this.call.destinations ?? [];
  }

  get revision(): number {
    return this.row.revision ?? 0;
  }

  /** Why it has not run, or why it is pending again. */
  get warning(): string | undefined {
    return this.text("warning");
  }

  get preview(): StoredPreview | undefined {
    return this.json("preview");
  }

  /** The run's result, once it has one. */
  get result(): Result | undefined {
    if (this.row.outcome !== null) this.#result ??= resultFromText(this.text("outcome") as string);
    return this.#result;
  }

  get outcome(): Outcome | undefined {
    return this.result?.outcome;
  }
}

export const openStatuses: readonly ApprovalStatus[] = ["pending", "approved", "running"];
