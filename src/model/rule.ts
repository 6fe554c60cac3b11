import type { Condition } from "./condition/condition.ts";
import type { Gate } from "./decision.ts";

/** One of `policy.rules`, as it applies to a tool. */
export interface Rule {
  readonly name: string;
  /** Absent when it applies to every call. */
  readonly when?: Condition;
  /** What it asks of approvers. Absent when it denies. */
  readonly gate?: Gate;
  readonly message?: string;
}
