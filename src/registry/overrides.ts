import type { ToolOverride } from "../config/sections/overrides.ts";
import { isGlob, type NameMatcher, nameMatcher } from "../lib/glob.ts";
import { type Condition, compileCondition } from "../model/condition/condition.ts";
import { hitlModes, risks } from "../model/gate.ts";
import type { Mask } from "../model/mask.ts";
import { tiers } from "../model/principal.ts";

/** An entry's keys but for its condition. Masks are a list, since those of all matching entries apply. */
export interface OverrideKeys extends Omit<ToolOverride, "when" | "mask"> {
  masks?: readonly Mask[];
}

/** One entry of `tool_overrides`. */
export interface OverrideEntry {
  readonly pattern: string;
  readonly isExact: boolean;
  readonly matches: NameMatcher;
  readonly keys: OverrideKeys;
  readonly when?: Condition;
}

/** All that `tool_overrides` says of one tool. */
export interface MergedOverride extends OverrideKeys {
  /** The exact name's condition. It replaces the gate that the tool would have had. */
  when?: Condition;
  /** The globs' conditions, each with the risk and mode beside it. They only add gates. */
  added?: readonly OverrideEntry[];
  /** What globs add to `destinations` and `vouches`. Those two are the exact name's, and replace the tool's own. */
  addedDestinations?: readonly string[];
  addedVouches?: readonly string[];
}

export function compileOverrides(overrides: Readonly<Record<string, ToolOverride>>): OverrideEntry[] {
  return Object.entries(overrides).map(([pattern, { when, mask, ...keys }]) => ({
    pattern,
    isExact: !isGlob(pattern),
    matches: nameMatcher([pattern]),
    keys: defined({ ...keys, masks: mask && [mask] }),
    when: when === undefined ? undefined : compileCondition(when),
  }));
}

/** Merges the entries that match a name. Only the guards of `inherited` entries apply, as if they were globs. */
export function overrideFor(
  name: string,
  entries: readonly OverrideEntry[],
  inherited: readonly MergedOverride[] = [],
): MergedOverride {
  const matching = entries.filter(({ matches }) => matches(name));
  const globs = matching.filter(({ isExact }) => !isExact);
  const merged = mergeGlobs([
    ...inherited.map(guardsOf),
    ...globs.map(({ keys, when }) => (when ? { ...keys, risk: undefined, hitlMode: undefined } : keys)),
  ]);
  merged.added = globs.filter(({ when }) => when);
  const exact = matching.find(({ isExact }) => isExact);
  if (!exact) return merged;
  const { keys, when } = exact;
  if (keys.hitlMode === "none") merged.added = [];
  else if (merged.hitlMode === "none" && (when || gates(keys))) merged.hitlMode = undefined;
  return { ...merged, ...keys, masks: masksOf([merged, keys]), when };
}

/** Whether an entry makes a tool harder to call. */
export function tightens({ keys, when }: OverrideEntry): boolean {
  const { enabled, tier, rateLimit, masks, destinations } = keys;
  return Boolean(
    when || gates(keys) || enabled === false || (tier && tier !== "read") || rateLimit || masks || destinations?.length,
  );
}

/** The strictest tier, risk, mode and `enabled` win. For other keys the last glob does. */
function mergeGlobs(globs: readonly OverrideKeys[]): MergedOverride {
  if (globs.length === 0) return {};
  const all = <Key extends "tier" | "risk" | "hitlMode">(key: Key): ToolOverride[Key][] =>
    globs.map((glob) => glob[key]);
  const mode = strictest(hitlModes, all("hitlMode"));
  return {
    ...Object.assign({}, ...globs.map(defined)),
    enabled: globs.every(({ enabled }) => enabled !== false),
    tier: strictest(tiers, all("tier")),
    risk: strictest(risks, all("risk")),
    hitlMode: mode === "none" && globs.some(gates) ? undefined : mode,
    masks: masksOf(globs),
    destinations: undefined,
    vouches: undefined,
    addedDestinations: globs.flatMap(({ destinations = [] }) => destinations),
    addedVouches: globs.flatMap(({ vouches = [] }) => vouches),
  };
}

function masksOf(entries: readonly OverrideKeys[]): Mask[] | undefined {
  const masks = entries.flatMap(({ masks = [] }) => masks);
  return masks.length > 0 ? masks : undefined;
}

/** The part of an override that makes a tool harder to call. A condition becomes a gate on every call. */
function guardsOf(override: MergedOverride): OverrideKeys {
  const { enabled, tier, risk, hitlMode, when, added, rateLimit, masks } = override;
  const destinations = [...(override.destinations ?? []), ...(override.addedDestinations ?? [])];
  const isGated = gates({ risk, hitlMode }) || (when && hitlMode !== "none") || added?.length;
  const gate = { risk: "high", hitlMode: hitlMode === "none" ? undefined : hitlMode } as const;
  return { enabled, rateLimit, masks, destinations, tier: tier === "read" ? undefined : tier, ...(isGated && gate) };
}

/** Whether these keys, taken alone, ask for approval. */
function gates({ risk, hitlMode }: OverrideKeys): boolean {
  return hitlMode === undefined ? risk === "high" : hitlMode !== "none";
}

export function strictest<Level>(order: readonly Level[], given: readonly (Level | undefined)[]): Level | undefined {
  return order.findLast((level) => given.includes(level));
}

function defined<Keys extends object>(keys: Keys): Partial<Keys> {
  return Object.fromEntries(Object.entries(keys).filter(([, value]) => value !== undefined)) as Partial<Keys>;
}
