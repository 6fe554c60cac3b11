import { isJsonObject } from "../../lib/json.ts";
import { didYouMean } from "../../lib/suggest.ts";
import type { JsonSchema } from "./types.ts";
import { branchesOf, childOf, isOpenObject, namesIn } from "./walk.ts";

/** The branches of a schema, with each list replaced by its items. A union or a list leaves an empty `anyOf`. */
export function shapesOf(schema: unknown): JsonSchema[] {
  return branchesOf(schema)
    .flatMap((branch) => {
      const items = [branch.items, branch.prefixItems].flat().filter(isJsonObject);
      if (items.length === 0) return [branch];
      return [{ description: branch.description, anyOf: [] }, ...items.flatMap(shapesOf)];
    })
    .map(({ anyOf, oneOf, allOf, ...shape }) => (anyOf || oneOf || allOf ? { ...shape, anyOf: [] } : shape));
}

/** Returns a suggestion, which may be empty, if a schema lacks a dotted path. Lists are passed through. */
export function missingArgument(schema: unknown, path: string): { hint: string } | undefined {
  const object = { anyOf: shapesOf(schema) };
  const names = namesIn(object);
  if (names.includes(path)) return undefined;
  const [step = "", ...steps] = path.split(".");
  const rest = steps.join(".");
  const below = (name: string): ReturnType<typeof missingArgument> =>
    rest ? missingArgument(childOf(object, name), rest) : undefined;
  if (names.includes(step)) return below(step);
  if (step === "*" && (!rest || !missingArgument(schema, rest) || names.some((name) => !below(name)))) return undefined;
  const isScalar = object.anyOf.every(({ type, anyOf }) => anyOf || (type && ![type].flat().includes("object")));
  return !isScalar && isOpenObject(object) ? undefined : { hint: didYouMean(step, names) };
}
