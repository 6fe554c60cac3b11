import { sendsBearer } from "../../config/sections/per-user.ts";
import { userReferencesIn } from "../../config/variables.ts";
import { isJsonObject } from "../../lib/json.ts";
import { ToolError } from "../../model/errors.ts";
import type { AccountSettings } from "./account.ts";

export const maxFieldLength = 8192;

/** Checks what a person pasted, and trims it. No message quotes a value, or a key that may be one. */
export function checkFields(settings: AccountSettings, given: unknown): Record<string, string> {
  const { name, perUser, headers } = settings;
  const names = Object.keys(perUser.fields ?? {});
  if (!isJsonObject(given) || Object.keys(given).some((key) => !names.includes(key)))
    throw new ToolError("INVALID_INPUT", `${name} takes an object with these fields only: ${names.join(", ")}.`);
  const inHeaders = sendsBearer(settings, perUser) ? ["token"] : Object.values(headers).flatMap(userReferencesIn);
  return Object.fromEntries(
    names.map((field) => {
      const value = typeof given[field] === "string" ? given[field].trim() : "";
      const problem = problemWith(value, inHeaders.includes(field));
      if (!problem) return [field, value];
      throw new ToolError("INVALID_INPUT", `The field "${field}" ${problem}.`, { detail: { [field]: [problem] } });
    }),
  );
}

function problemWith(value: string, goesInHeader: boolean): string | undefined {
  if (value === "") return "is required, as text";
  if (value.length > maxFieldLength) return `must be at most ${maxFieldLength} characters long`;
  if (goesInHeader && /[^ -~]/.test(value)) return "must be one line of ASCII text, since it is sent in a header";
  return value.includes("\0") || !value.isWellFormed() ? "must be plain text" : undefined;
}
