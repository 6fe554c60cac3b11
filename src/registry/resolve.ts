import type { ToolDefinition } from "../model/definition.ts";
import { hitlModes, risks } from "../model/gate.ts";
import { compileSchema } from "../model/schema/schema.ts";
import type { Origin } from "../model/source.ts";
import type { Tool } from "../model/tool.ts";
import { portableName } from "./names.ts";
import { type MergedOverride, strictest } from "./overrides.ts";

const defaultTimeoutSeconds = 30;

/** Compiled schemas outlive a change of overrides. */
const schemas = new WeakMap<ToolDefinition, Pick<Tool, "input" | "output">>();

export function schemasOf(definition: ToolDefinition): Pick<Tool, "input" | "output"> {
  const compiled = schemas.get(definition) ?? {
    input: compileSchema(definition.input, "input"),
    output: definition.output && compileSchema(definition.output, "output"),
  };
  schemas.set(definition, compiled);
  return compiled;
}

export function resolveTool(definition: ToolDefinition, origin: Origin, override: MergedOverride): Tool {
  const ownTier = definition.admin ? "admin" : definition.write ? "read_write" : "read";
  const tier = override.tier ?? ownTier;
  return {
    name: definition.name,
    portableName: portableName(definition.name),
    description: override.description ?? definition.description,
    group: definition.group ?? defaultGroup(definition.name),
    origin,
    tier,
    writes: tier !== "read" || ownTier !== "read",
    ...gateOf(definition, override),
    timeoutSeconds: override.timeoutSeconds ?? definition.timeoutSeconds ?? defaultTimeoutSeconds,
    rateLimit: override.rateLimit ?? definition.rateLimit ?? origin.rateLimit,
    select: override.select,
    masks: override.masks,
    ...destinationsOf(definition, override),
    ...schemasOf(definition),
    traits: definition.traits ?? {},
    definition,
  };
}

function destinationsOf(definition: ToolDefinition, override: MergedOverride): Pick<Tool, "destinations" | "vouches"> {
  const { destinations: declared = definition.destinations, addedDestinations: added } = override;
  const vouches = [...(override.vouches ?? definition.vouches ?? []), ...(override.addedVouches ?? [])];
  return {
    destinations: declared || added?.length ? { declared, added } : undefined,
    vouches: vouches.length > 0 ? vouches : undefined,
  };
}

/** Works out which calls need approval: the tool's own gate with overrides applied, plus the conditions of globs. */
function gateOf(definition: ToolDefinition, override: MergedOverride): Pick<Tool, "risk" | "hitlMode" | "when"> {
  const { added = [] } = override;
  const ownRisk = override.risk ?? definition.risk ?? "low";
  const risk = strictest(risks, [ownRisk, ...added.map(({ keys }) => keys.risk)]) ?? ownRisk;
  const isReplaced = override.risk === "high" || override.when !== undefined;
  const when = isReplaced ? override.when : definition.when;
  const ownMode = override.hitlMode ?? (isReplaced && definition.hitlMode === "none" ? undefined : definition.hitlMode);
  const chosenMode = strictest(hitlModes, [ownMode, ...added.map(({ keys }) => keys.hitlMode)]);
  const hitlMode = chosenMode === "wait" ? "wait" : "suspend";
  const isGated = ownMode ? ownMode !== "none" : ownRisk === "high" || when !== undefined;
  if (definition.traits?.asksHuman || (isGated && !when)) return { risk, hitlMode, when: undefined };
  const conditions = [isGated ? when : undefined, ...added.map((entry) => entry.when)].filter((one) => !!one);
  return conditions.length > 0 ? { risk, hitlMode, when: conditions } : { risk, hitlMode: "none", when: undefined };
}

function defaultGroup(name: string): string {
  return name.includes(".") ? name.slice(0, name.indexOf(".")) : "general";
}
