import { createHash } from "node:crypto";
import { type JsonObject, toJson } from "../../lib/json.ts";
import { redactedMarker, type Scrubber } from "../../lib/secrets.ts";
import type { Decision } from "../../model/decision.ts";
import type { DestinationFact } from "../../model/destination.ts";
import type { Invocation } from "../../model/invocation.ts";
import { auditedJson } from "../../model/redact.ts";
import type { Tool } from "../../model/tool.ts";
import { noChanges, unrecorded } from "../../pipeline/argument-changes.ts";

/** What a row holds, beside the caller's rights, so that `policy replay` can decide the call again. */
export interface PolicyFacts {
  /** What the policy decided. Left out of a plain success, and of a failure before the policy was asked. */
  effect?: Decision["effect"];
  /** The arguments that validation or middleware changed. A denied call has it if it got as far as validation. */
  validated?: JsonObject;
  /** What the tool's `when` function gave, and a digest of its code. */
  when_function?: { code: string; holds: boolean };
  /** For each argument that names destinations, why each was known, in order. The values are in the arguments. */
  destinations?: Record<string, (DestinationFact["known"] | "unknown")[]>;
  /** A model chose the call, although it came through the library. */
  by_model?: true;
}

/** Whether even a plain success has something to record. */
export function hasPolicyFacts(invocation: Invocation): boolean {
  const { changes = noChanges, predicate, destinations } = invocation;
  return (
    changes !== noChanges || predicate !== undefined || destinations !== undefined || isByLibrarysModel(invocation)
  );
}

function isByLibrarysModel({ entry, isForModel, run }: Invocation): boolean {
  return entry === "library" && isForModel && !run;
}

/** `args` is the row's own JSON of the arguments. */
export function policyFacts(
  invocation: Invocation,
  { hasRun, isDenied }: { hasRun: boolean; isDenied: boolean },
  args: string,
  secrets: Scrubber,
): PolicyFacts {
  const { tool, decision, changes, predicate, destinations } = invocation;
  const isWanted = changes && !tool.traits.relays && (isDenied || changes !== noChanges);
  return {
    effect: decision?.effect ?? (hasRun && !tool.traits.isMissing ? "allow" : undefined),
    validated: isWanted ? auditedChanges(tool, changes, args.includes(redactedMarker), secrets) : undefined,
    when_function: predicate === undefined ? undefined : { code: whenFunctionDigest(tool), holds: predicate },
    destinations: destinations && standingsOf(destinations.named, secrets),
    by_model: isByLibrarysModel(invocation) || undefined,
  };
}

const maxDestinationsLength = 4096;

function standingsOf(named: readonly DestinationFact[], secrets: Scrubber): PolicyFacts["destinations"] {
  const byPath = new Map<string, string[]>();
  for (const { path, known = "unknown" } of named) byPath.get(path)?.push(known) ?? byPath.set(path, [known]);
  const json = JSON.stringify(Object.fromEntries(byPath));
  return json.length > maxDestinationsLength ? undefined : JSON.parse(secrets.scrubJson(json));
}

/** A schema may have copied a redacted value to another argument, so beside one only its declared defaults are kept. */
function auditedChanges(tool: Tool, changes: JsonObject, hasRedacted: boolean, secrets: Scrubber): JsonObject {
  const isSafe = (name: string, value: unknown): boolean =>
    !hasRedacted || toJson(Object(tool.input.original.properties)[name]?.default) === toJson(value);
  const kept = Object.entries(changes).map(([name, value]) => [
    name,
    isSafe(name, value) ? value : unrecorded("beside a redacted argument"),
  ]);
  return JSON.parse(auditedJson(toJson(Object.fromEntries(kept)), tool.definition.redact, secrets));
}

const digests = new WeakMap<Tool, string>();

export function whenFunctionDigest(tool: Tool): string {
  const digest =
    digests.get(tool) ?? createHash("sha256").update(String(tool.definition.when)).digest("hex").slice(0, 12);
  digests.set(tool, digest);
  return digest;
}
