import { type JsonObject, toJson } from "../lib/json.ts";
import type { Decision } from "./decision.ts";
import type { ErrorCode, FailureFacts } from "./errors.ts";
import { failure, type Outcome } from "./outcome.ts";
import type { Tool } from "./tool.ts";

/** What Toolkeep knows about an outcome, beyond what its caller is told. */
export interface ResultInfo {
  /** The tool that made the value, where a meta-tool or a status tool only passes it on. */
  readonly relayedFrom?: Tool;
  /** The projection that the caller asked for, and that is yet to be applied. */
  readonly select?: string;
  /** It is an approved call's stored outcome, which was checked when that ran. */
  readonly isReplay?: boolean;
  /** The write succeeded, but its value cannot be sent, so the value is a sentence that says so. */
  readonly isWithheld?: boolean;
  /** It is an approved call's, and came of its requester's own account or process, so no other person may read its value or its message. */
  readonly isPrivate?: boolean;
  /** An upstream's own text of its JSON result. It is sent for as long as the value still serializes to `json`. */
  readonly verbatim?: { readonly json: string; readonly text: string };
  /** The outcome before it was projected or cut. */
  readonly uncut?: Outcome;
  /** Further fields for the call's audit row. */
  readonly facts?: JsonObject;
  /** The argument paths to keep out of the audit row, in place of the tool's `redact`. */
  readonly redact?: readonly string[];
}

const noInfo: ResultInfo = {};

/** What comes back up the pipeline. A stage that changes it returns a changed copy. */
export class Result {
  readonly outcome: Outcome;
  readonly info: ResultInfo;
  #json?: string;

  constructor(outcome: Outcome, info: ResultInfo = noInfo) {
    this.outcome = outcome;
    this.info = info;
  }

  static failure(code: ErrorCode, message: string, facts?: FailureFacts): Result {
    return new Result(failure(code, message, facts));
  }

  static denied({ rules, rule, code, message = "" }: Omit<Decision, "effect">): Result {
    return new Result(failure(code ?? "FORBIDDEN", message, rule ? { rule } : undefined), {
      facts: { effect: "deny", rules },
    });
  }

  /** The value as JSON, serialized once. Throws on a cycle. */
  get json(): string {
    this.#json ??= toJson(this.outcome.ok ? this.outcome.value : null);
    return this.#json;
  }

  /** The value as a client reads it: a string as it is, anything else as JSON. */
  get text(): string {
    if (this.outcome.ok && typeof this.outcome.value === "string") return this.outcome.value;
    const { verbatim } = this.info;
    return verbatim?.json === this.json ? verbatim.text : this.json;
  }

  withOutcome(outcome: Outcome, info?: ResultInfo): Result {
    return new Result(outcome, info ? { ...this.info, ...info } : this.info);
  }
}
