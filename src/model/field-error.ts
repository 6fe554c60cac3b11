import { type ErrorCode, isToolError, ToolError } from "./errors.ts";

/** A failure that one field of the input caused, so that a form can show it there. */
export function fieldError(field: string, message: string, code: ErrorCode = "INVALID_INPUT"): ToolError {
  return new ToolError(code, message, { detail: { [field]: [message] } });
}

/** For `catch`: puts an `INVALID_INPUT` down to one field, and lets any other error pass. */
export function blame(field: string): (error: unknown) => never {
  return (error) => {
    throw isToolError(error) && error.code === "INVALID_INPUT" ? fieldError(field, error.message) : error;
  };
}
