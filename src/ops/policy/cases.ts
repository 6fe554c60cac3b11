import { z } from "zod";
import { ConfigError, ConfigFile, pasteHint } from "../../config/file.ts";
import { readText } from "../../config/text-file.ts";
import { messageOf } from "../../lib/errors.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { tiers } from "../../model/principal.ts";
import type { TrialCall, Verdict } from "./check.ts";

const effects = ["allow", "deny", "approve"] as const;

const word = <Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice> =>
  z.preprocess(
    (value) => (typeof value === "string" ? value.trim().toLowerCase().replace(/[ -]/g, "_") : value),
    z.enum(choices, {
      error: ({ input }) =>
        input === undefined
          ? `is required: one of ${choices.join(", ")}`
          : `must be one of ${choices.join(", ")}${didYouMean(String(input), choices)}`,
    }),
  );
const names = z.preprocess((value) => [value].flat(), z.array(z.string("must be a name, or a list of names")));
const timeExample = "must be a time with its zone, such as 2026-01-31T09:00:00Z";

const shape = {
  name: z.coerce.string().optional(),
  tool: z.string("must be a tool's name"),
  arguments: z.custom<JsonObject>(isJsonObject, "must be a map, such as { id: 7 }").optional(),
  roles: names.optional(),
  tier: word(tiers).optional(),
  email: z.string("must be an email").optional(),
  groups: names.optional(),
  now: z.iso.datetime({ offset: true, error: timeExample }).optional(),
  effect: word(effects),
  rules: names.optional(),
};
const caseSchema = z.object(shape);

/** The words of conditions and of `policy check`, which people write here too. */
const otherSpellings: ReadonlyMap<string, string> = new Map([
  ["args", "arguments"],
  ["role", "roles"],
  ["expect", "effect"],
]);

/** A case may group its keys under these, as in `caller: { roles: [ops] }` and `expect: { effect: deny }`. */
const groupKeys = ["caller", "expect"];

/** One entry of a `policy test` file. */
export interface TestCase {
  readonly name: string;
  /** `file:line:column`. */
  readonly place: string;
  readonly call: TrialCall;
  readonly effect: Verdict["effect"];
  readonly rules?: readonly string[];
}

/** Throws a `ConfigError` with a line for each mistake, since a case that is misread would pass for the wrong reason. */
export async function readCases(path: string): Promise<TestCase[]> {
  const text = await readText(path).catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "ENOENT" ? "there is no such file" : messageOf(cause);
    throw new ConfigError(`Cannot read ${path}: ${why}.`, { cause });
  });
  const file = new ConfigFile(path, text);
  const entries = file.value;
  if (!Array.isArray(entries) || entries.length === 0)
    throw new ConfigError(
      `${path} must be a list of cases, such as - { tool: refund, effect: deny }${pasteHint(text)}`,
    );
  const problems: string[] = [];
  const cases = entries.flatMap((entry: unknown, index): TestCase[] => {
    const place = (key?: string): string => file.locate({ path: [index], key, message: "" });
    const given = valuesOf(entry, (key, message) => problems.push(`${place(key)} ${message}${pasteHint(text)}`));
    const { data, error } = caseSchema.safeParse(given);
    for (const { path: keys, message } of (isJsonObject(entry) && error?.issues) || [])
      problems.push(`${place(String(keys[0]))} ${String(keys[0])}: ${message}`);
    if (!data) return [];
    const { name = data.tool, effect, rules, now, ...call } = data;
    return [{ name, place: place(), call: { ...call, now: now ? new Date(now) : undefined }, effect, rules }];
  });
  if (problems.length > 0) throw new ConfigError(problems.join("\n"));
  return cases;
}

/** An entry's values under their usual keys. */
function valuesOf(entry: unknown, refuse: (key: string | undefined, message: string) => unknown): JsonObject {
  if (!isJsonObject(entry)) refuse(undefined, "a case must be a map, with tool and effect");
  const values: JsonObject = {};
  const keys = Object.keys(shape);
  const entries = Object.entries(isJsonObject(entry) ? entry : {}).flatMap(([key, value]): [string, unknown][] =>
    groupKeys.includes(key) && isJsonObject(value) ? Object.entries(value) : [[key, value]],
  );
  for (const [key, value] of entries) {
    const usual = otherSpellings.get(key) ?? key;
    if (!keys.includes(usual))
      refuse(key, `unknown key "${key}"${didYouMean(key, keys) || `; the keys here are ${keys.join(", ")}`}`);
    else if (usual in values) refuse(key, `${usual} is given twice`);
    else values[usual] = value ?? undefined;
  }
  return values;
}

/** Why a verdict is not the one that a case expects, if it is not. */
export function mismatch({ effect, rules }: TestCase, verdict: Verdict): string | undefined {
  const sorted = (list: readonly string[]): string => list.toSorted().join("\n");
  if (verdict.effect === effect && (!rules || sorted(rules) === sorted(verdict.rules))) return undefined;
  const by = (list: readonly string[]): string => ` by ${list.join(", ") || "no rule"}`;
  const said = [verdict.message ?? [], verdict.notes].flat();
  return [`Expected ${effect}${rules ? by(rules) : ""}, but got ${verdict.effect}${by(verdict.rules)}.`, ...said].join(
    " ",
  );
}
