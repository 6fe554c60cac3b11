import type { z } from "zod";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";

/** A server in the spelling that most clients share, with what that spelling has no key for. */
export interface Translated {
  readonly written: JsonObject;
  readonly timeoutSeconds?: number;
  readonly startTimeoutSeconds?: number;
  /** The client's own keys that were not read. */
  readonly ignored?: readonly string[];
  readonly notes?: readonly string[];
}

/** Translates one server of a client that has a spelling of its own. `root` is the whole file. Throws if it cannot. */
export type Dialect = (name: string, written: JsonObject, root: unknown) => Translated;

/** Reads the keys that a schema names, and gives the others as `rest`. A null is as if left out. */
export function readKeys<Schema extends z.ZodObject>(
  schema: Schema,
  written: JsonObject,
): { data: z.output<Schema>; rest: JsonObject } {
  const given = Object.entries(written).filter(([, value]) => value !== null && value !== undefined);
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
  return { data, rest: Object.fromEntries(given.filter(([key]) => !Object.hasOwn(schema.shape, key))) };
}

export function objectAt(value: unknown, key: string): JsonObject {
  const child = isJsonObject(value) ? value[key] : undefined;
  return isJsonObject(child) ? child : {};
}

/** A copy with each text changed, at any depth. */
export function withTexts(written: JsonObject, change: (text: string) => string): JsonObject {
  return JSON.parse(JSON.stringify(written), (_key, value) => (typeof value === "string" ? change(value) : value));
}

/** For a client that gives `${` no meaning, so that it gets none from us either. */
export function literally(text: string): string {
  return text.replaceAll("${", () => "$${");
}

export function secondsIn(ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : ms / 1000;
}
