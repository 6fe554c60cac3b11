import { shapesOf } from "../../model/schema/paths.ts";
import type { JsonSchema } from "../../model/schema/types.ts";
import { childOf, namesIn } from "../../model/schema/walk.ts";
import { type Act, isSender, roleOf } from "./vocabulary.ts";

export interface Inferred {
  readonly paths: string[];
  /** Part of the schema takes fields that it does not name, so a destination may turn up there. */
  isOpen: boolean;
}

const locationFormat = /^(ur[il]|iri|(idn-)?hostname)$/;
const addressFormat = /^((idn-)?email|iban|phone|e164)$/;
/** How a description begins when it says what its field holds. */
const lead = "^(?:(?:the|an?|optional|valid|full|new|target|list|array|of|comma-separated|one|or|more|[a-z]+'s?) )*";
const describesLocation = new RegExp(`${lead}(?:https? )?ur[il]s?\\b(?! path)`, "i");
const describesAddress = new RegExp(
  `${lead}(?:e-?mail address|iban|phone number|recipient|(?:\\w+ )?(?:ssh|public) key)(?:e?s)?\\b`,
  "i",
);

/** Finds the arguments that name a receiver, by their formats, names and descriptions. The schema has no `$ref`. */
export function inferDestinations(schema: JsonSchema, act: Act): Inferred {
  const inferred: Inferred = { paths: [], isOpen: false };
  function visit(node: unknown, path: readonly string[]): void {
    const shapes = shapesOf(node);
    const object = { anyOf: shapes };
    const names = [...new Set(namesIn(object))];
    if (shapes.some((shape) => isOpen(shape, names.length > 0 || path.length === 0))) {
      inferred.isOpen = true;
      // A webhook's settings are often a map that names none of its keys.
      const isHook = act.words.some((word) => word.endsWith("hook"));
      if (isHook && names.length === 0 && /^(config|settings)$/.test(path.at(-1) ?? ""))
        inferred.paths.push([...path, "url"].join("."));
    }
    for (const name of names) {
      const child = childOf(object, name);
      const childAct = path.some(isSender) ? { ...act, givesNothing: true } : act;
      if (isDestination(name, shapesOf(child), childAct, names)) inferred.paths.push([...path, name].join("."));
      else visit(child, [...path, name]);
    }
  }
  visit(schema, []);
  return inferred;
}

function isDestination(name: string, shapes: readonly JsonSchema[], act: Act, siblings: readonly string[]): boolean {
  const free = shapes.filter(
    (shape) => !shape.enum && shape.const === undefined && !/date|time/.test(`${shape.format}`),
  );
  const takes = (...types: string[]): boolean =>
    free.some((shape) => isUntyped(shape) || [shape.type].flat().some((type) => types.includes(`${type}`)));
  const role = roleOf(name, act, siblings);
  if (role === "party") return takes("string", "object") || (name !== "to" && takesId(name, takes));
  if (!takes("string")) return false;
  const says = (keyword: string, pattern: RegExp): boolean =>
    shapes.some((shape) => pattern.test(String(shape[keyword] ?? "").slice(0, 200)));
  if (role) return true;
  if (says("format", locationFormat) || says("description", describesLocation)) return !act.isDelete;
  return (
    !act.givesNothing && !isSender(name) && (says("format", addressFormat) || says("description", describesAddress))
  );
}

/** A number names a party only as an id or an account: `guests: 4` is a count. */
function takesId(name: string, takes: (...types: string[]) => boolean): boolean {
  return takes("integer", "number") && /(ids?|number|account|recipient|payee)$/i.test(name);
}

function isUntyped(shape: JsonSchema): boolean {
  return shape.type === undefined && !shape.anyOf && !shape.properties && !shape.enum && shape.const === undefined;
}

function isOpen(shape: JsonSchema, hasNames: boolean): boolean {
  if (shape.additionalProperties || shape.patternProperties) return true;
  const isObject = [shape.type].flat().includes("object") && shape.additionalProperties !== false;
  return !hasNames && (isObject || isUntyped(shape));
}
