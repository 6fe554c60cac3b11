import { isJsonObject } from "../../lib/json.ts";
import { redactedMarker } from "../../lib/secrets.ts";
import type { Read } from "../../model/condition/reads.ts";

/** Why a call cannot be decided again. */
export const reasons = {
  redacted: "The row has a value redacted that a condition reads.",
  cut: "The row does not hold a value that a condition reads: it was too long, not JSON, or changed by middleware.",
  old_row: "The row is too old to hold what the policy knew of the caller, or what it decided.",
  unknown_token: "The caller's token is not in this store.",
  tool_gone: "This config has no such tool, or its source is not running.",
  when_function: "It depends on the tool's when function, whose answer the row does not hold for the present code.",
  destination: "The row does not say whether the caller knew one of the call's destinations.",
  invalid_arguments: "The call was refused before validation, and its arguments are not valid.",
  outer_call: "It depends on the call that made it, which is gone or cannot be decided.",
} as const;

export type Reason = keyof typeof reasons;

/** A part of a condition's input that an audit row does not hold. */
export interface Gap {
  /** It begins with the variable's name. */
  readonly path: readonly string[];
  readonly reason: Reason;
  /** Only the value is missing: the row shows that there was one. */
  readonly isPresent?: boolean;
}

const cutText = /… \(\d+ characters\)$/;

/** Finds the markers that the audit trail left in a value. */
export function gapsIn(value: unknown, path: readonly string[]): Gap[] {
  if (typeof value === "string") {
    if (value.includes(redactedMarker)) return [{ path, reason: "redacted", isPresent: true }];
    return cutText.test(value) ? [{ path, reason: "cut", isPresent: true }] : [];
  }
  if (Array.isArray(value)) return value.flatMap((item) => gapsIn(item, [...path, "*"]));
  if (!isJsonObject(value)) return [];
  const entries = Object.entries(value);
  if ("(cut)" in value) return [{ path, reason: "cut" }];
  if (entries.some(([key]) => key.includes(redactedMarker))) return [{ path, reason: "redacted", isPresent: true }];
  return entries.flatMap(([key, child]) => gapsIn(child, [...path, key]));
}

/** Whether a gap keeps a condition from reading something. */
export function hides({ path, isPresent }: Gap, read: Read): boolean {
  const overlaps = path.every((step, at) => [step, "*", undefined].includes(read.path[at]) || step === "*");
  if (!overlaps) return false;
  if (path.length > read.path.length) return read.extent === "value";
  return path.length < read.path.length || read.extent !== "presence" || !isPresent;
}
