import type { JsonObject } from "../lib/json.ts";
import { type ErrorCode, type Failure, type FailureFacts, ToolError } from "./errors.ts";

export interface Succeeded<Value = unknown> {
  ok: true;
  value: Value;
  /** Notes for the model, each sent as a further text block. */
  notes?: string[];
}

export interface Failed {
  ok: false;
  error: Failure;
}

/** How every call ends. */
export type Outcome<Value = unknown> = Succeeded<Value> | Failed;

export function success<Value>(value: Value, notes?: string[]): Succeeded<Value> {
  return notes?.length ? { ok: true, value, notes } : { ok: true, value };
}

export function failure(code: ErrorCode, message: string, facts?: FailureFacts): Failed {
  const error: Failure = { ...facts, code, message };
  if (code === "RATE_LIMITED") error.retryAfterSeconds ??= 1;
  return { ok: false, error };
}

export function failureOf({ code, message, facts }: ToolError): Failed {
  return failure(code, message, facts);
}

/** The value, or the failure thrown as a `ToolError`. */
export function unwrap<Value>(outcome: Outcome<Value>): Value {
  if (outcome.ok) return outcome.value;
  throw ToolError.from(outcome.error);
}

/** A failure as MCP clients, models and the CLI read it. Absent facts are `undefined`, which JSON leaves out. */
export function failureOnWire(error: Failure): JsonObject {
  return {
    code: error.code,
    error: error.message,
    detail: error.detail,
    rule: error.rule,
    retry_after_s: error.retryAfterSeconds,
    outcome_unknown: error.outcomeUnknown || undefined,
    approval_id: error.approvalId,
    status: error.status,
    reason: error.reason,
    run_id: error.runId,
    connect_url: error.connectUrl,
    call_id: error.callId,
  };
}
