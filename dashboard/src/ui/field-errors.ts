import { createContext } from "react";
import type { FieldMessages } from "../../../src/model/errors.ts";
import { capitalized } from "./format.ts";

/** Why the form around a field was refused. `placed` is that error, if all of it is shown beside fields. */
export const FormErrors = createContext<{ detail: FieldMessages; placed?: Error }>({ detail: {} });

export function isUnder(path: string, field: string): boolean {
  return path === field || path.startsWith(`${field}.`);
}

/** What is wrong with a field and the values inside it, as sentences. */
export function errorsOf(field: string, detail: FieldMessages): string[] {
  return Object.entries(detail)
    .filter(([path]) => isUnder(path, field))
    .flatMap(([path, messages]) => messages.map((message) => sentence(path.slice(field.length + 1), message)));
}

/** The gateway's messages are either whole sentences or, like "must be a number", lack their subject. */
function sentence(inner: string, message: string): string {
  const text = /[.?!]$/.test(message) ? message : `${message}.`;
  const subject = /^\d+$/.test(inner) ? `Item ${Number(inner) + 1}` : inner;
  if (/^(must|is|has|would|needs|takes) /.test(text)) return `${subject || "This"} ${text}`;
  return subject ? `${subject}: ${text}` : capitalized(text);
}
