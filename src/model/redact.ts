import { isJsonObject, toJson } from "../lib/json.ts";
import { isSecretName, redactedMarker, type Scrubber } from "../lib/secrets.ts";
import type { Tool } from "./tool.ts";

const maxArgumentsLength = 8192;

/** A fast check: most arguments contain none of these words. */
const mayNameSecret = /pass|pwd|secret|token|authoriz|cookie|credential|key/i;

/** A copy of arguments without the given dotted paths, and without fields that are named like credentials. */
export function redact(value: unknown, paths: readonly string[] = []): unknown {
  return redactSteps(value, paths.map(stepsOf));
}

/** A tool's `redact` paths, also under aliases, which stay in the arguments of a call that is refused. */
export function redactedPaths({ definition, input }: Pick<Tool, "definition" | "input">): string[] | undefined {
  return definition.redact?.flatMap((path) => input.aliases?.spellingsOf(path) ?? path);
}

function stepsOf(path: string): string[] {
  return path.replace(/\[(\w*|\*)\]/g, (_, key) => `.${key || "*"}`).split(".");
}

function redactSteps(value: unknown, paths: readonly string[][]): unknown {
  if (paths.some((steps) => steps.length === 0)) return redactedMarker;
  const below = (key: string): string[][] =>
    paths.flatMap((steps) => {
      if (steps[0] === key || steps[0] === "*") return [steps.slice(1)];
      // One key may read as several steps, as `card[number]` does.
      const own = key.startsWith(steps[0] ?? "") ? stepsOf(key) : [key];
      return own.every((step, at) => at >= steps.length || step === steps[at]) ? [steps.slice(own.length)] : [];
    });
  if (Array.isArray(value)) {
    // `cards.number` also means the number of each card in a list.
    const named = paths.filter(([step = ""]) => step !== "*" && !/^\d+$/.test(step));
    return value.map((item, index) => redactSteps(item, [...below(String(index)), ...named]));
  }
  // An object may have come as a JSON string, with the path inside it.
  if (typeof value === "string")
    return /^\s*[[{]/.test(value) && (paths.length > 0 || namesSecret(value)) ? redactedMarker : value;
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      isSecretName(key) ? redactedMarker : redactSteps(child, below(key)),
    ]),
  );
}

function namesSecret(json: string): boolean {
  return [...json.matchAll(/"([\w.[\]-]{1,64})"\s*:/g)].some(([, key = ""]) => isSecretName(key));
}

/** Arguments as the audit trail keeps them: JSON, redacted, and cut to a size that keeps rows small. */
export function auditedJson(sent: string, paths: readonly string[] | undefined, secrets: Scrubber): string {
  let json = sent;
  if (paths?.length || mayNameSecret.test(json)) json = toJson(redact(JSON.parse(json), paths));
  json = secrets.scrubJson(json);
  if (json.length <= maxArgumentsLength) return json;
  const shortened = JSON.stringify(JSON.parse(json), (_key, value: unknown) =>
    typeof value === "string" && value.length > 500 ? `${value.slice(0, 500)}… (${value.length} characters)` : value,
  );
  if (shortened.length <= maxArgumentsLength) return shortened;
  return JSON.stringify({ "(cut)": `${shortened.slice(0, maxArgumentsLength / 2)}… (${json.length} characters)` });
}

/** Whether `redact` hides the value at a dotted path, in which lists have no step. */
export function isRedacted(path: string, paths: readonly string[]): boolean {
  const probe = path.split(".").reduceRight<unknown>((inner, key) => ({ [key]: inner }), true);
  const withoutIndexes = paths.map((one) => one.replace(/\[(\d*|\*)\]|\.(\d+|\*)(?=\.|$)/g, ""));
  return toJson(redact(probe, [...paths, ...withoutIndexes])) !== toJson(probe);
}
