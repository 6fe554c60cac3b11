import { brand, hasBrand } from "./brand.ts";

export const errorCodes = [
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "INVALID_INPUT",
  "FORBIDDEN",
  "RATE_LIMITED",
  "TIMEOUT",
  "UPSTREAM_ERROR",
  "NETWORK_BLOCKED",
  "APPROVAL_PENDING",
  "APPROVAL_REJECTED",
  "SANDBOX_ERROR",
  "INTERNAL_ERROR",
] as const;

export type ErrorCode = (typeof errorCodes)[number];

export function isErrorCode(value: unknown): value is ErrorCode {
  return errorCodes.some((code) => code === value);
}

/** Each field's dotted path, and what is wrong with it. */
export type FieldMessages = Record<string, string[]>;

/** What a failure may say besides its code and message. */
export interface FailureFacts {
  detail?: FieldMessages;
  /** Always set with `RATE_LIMITED`. */
  retryAfterSeconds?: number;
  /** The write may have happened. Check before you repeat it. */
  outcomeUnknown?: boolean;
  /** The one of `policy.rules` that denied the call. */
  rule?: string;
  approvalId?: string;
  /** Where the approval request stands. */
  status?: string;
  /** The approver's reason for rejecting. */
  reason?: string;
  runId?: string;
  /** The page on which the caller's person can connect the account that the call lacks. */
  connectUrl?: string;
}

export interface Failure extends FailureFacts {
  code: ErrorCode;
  message: string;
  /** The call's row in the audit trail. */
  callId?: string;
}

/** A failure that the caller should read. Throw it or return it. */
export class ToolError extends Error {
  readonly [brand] = "error";
  override readonly name = "ToolError";
  readonly code: ErrorCode;
  readonly facts: FailureFacts;

  constructor(code: ErrorCode, message: string, { cause, ...facts }: FailureFacts & { cause?: unknown } = {}) {
    super(message, cause === undefined ? undefined : { cause });
    if (!isErrorCode(code)) throw new TypeError(`"${code}" is not an error code; use one of ${errorCodes.join(", ")}`);
    this.code = code;
    this.facts = facts;
  }

  /** Turns the failure of a nested call into this tool's own. */
  static from({ code, message, callId: _, ...facts }: Failure): ToolError {
    return new ToolError(code, message, facts);
  }
}

export function isToolError(value: unknown): value is ToolError {
  return hasBrand(value, "error");
}
