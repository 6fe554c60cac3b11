import { isJsonObject, type JsonObject, toJson } from "../lib/json.ts";

/** The arguments that the policy saw with another value than was sent, by name. The audit trail keeps them for replay. */
export type ArgumentChanges = Readonly<JsonObject>;

export const noChanges: ArgumentChanges = Object.freeze({});

/** Stands for a value that the audit trail does not keep. */
export function unrecorded(why: string): JsonObject {
  return { "(cut)": why };
}

/** What a schema filled in, converted or dropped. It allocates nothing when that is nothing. */
export function changesBySchema(sent: JsonObject, checked: unknown): ArgumentChanges {
  if (sent === checked) return noChanges;
  if (!isJsonObject(checked)) return unrecorded("not JSON");
  let changes: JsonObject | undefined;
  for (const name in checked) {
    const value = checked[name];
    if (value === undefined || isSameJson(value, sent[name])) continue;
    changes ??= {};
    changes[name] = isSameJson(value, value) ? copyOf(value) : unrecorded("not JSON");
  }
  for (const name in sent) {
    if (checked[name] !== undefined || sent[name] === undefined) continue;
    changes ??= {};
    changes[name] = unrecorded("dropped by the schema");
  }
  return changes ?? noChanges;
}

/** Each argument as JSON, to tell later which ones middleware has changed, in place or not. */
export function argumentTexts(args: JsonObject): Map<string, string> {
  return new Map(Object.entries(args ?? {}).map(([name, value]) => [name, textOf(value)]));
}

/** Only the names are kept: middleware may add a credential that no `redact` knows of. */
export function withChangesByMiddleware(
  changes: ArgumentChanges | undefined,
  before: ReadonlyMap<string, string>,
  args: JsonObject,
): ArgumentChanges | undefined {
  const after = argumentTexts(args);
  const names = [...before.keys(), ...after.keys()].filter((name) => before.get(name) !== after.get(name));
  if (names.length === 0) return changes;
  return { ...changes, ...Object.fromEntries(names.map((name) => [name, unrecorded("changed by middleware")])) };
}

/** The handler may change its arguments before the row is written. */
function copyOf(value: unknown): unknown {
  return typeof value === "object" ? JSON.parse(JSON.stringify(value)) : value;
}

function textOf(value: unknown): string {
  try {
    return toJson(value);
  } catch {
    return "";
  }
}

/** Whether two values are equal, and plain JSON: a date or a big integer would read back as another type. */
function isSameJson(a: unknown, b: unknown, levels: number = 100): boolean {
  if (typeof a !== "object" || a === null) return a === b && typeof a !== "bigint";
  if (typeof b !== "object" || b === null || levels === 0 || Array.isArray(a) !== Array.isArray(b)) return false;
  if (Array.isArray(a)) {
    const others = b as unknown[];
    for (let index = 0; index < a.length; index++) if (!isSameJson(a[index], others[index], levels - 1)) return false;
    return a.length === others.length;
  }
  if (Object.getPrototypeOf(a) !== Object.prototype) return false;
  for (const key in a) if (!isSameJson((a as JsonObject)[key], (b as JsonObject)[key], levels - 1)) return false;
  for (const key in b) if (!(key in a)) return false;
  return true;
}
