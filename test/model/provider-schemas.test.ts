import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { compileSchema } from "../../src/model/schema/schema.ts";
import { providerRefusals } from "../support/provider-rules.ts";

const limits = { depth: 64, values: 10_000 };
const text = { type: "string" };
const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const compiled = (schema) => compileSchema(schema, "input");
const shown = (field) => compiled(object({ field })).advertised.properties.field;

test.each([
  "^(?!-)",
  "(?<=a)b",
  "\\p{L}",
  "[\\P{L}]",
  "^[^\\0]+$",
  "(a)\\1",
  "(?<n>a)\\k<n>",
  "\\u00e9",
  "[^]",
  "[[a]",
  "a{2000}",
])("the pattern %s is not advertised", (pattern) => {
  expect(shown({ ...text, pattern })).toEqual(text);
});

test.each(["^[a-z_-]{1,64}$", "^(?:\\d+\\.)*\\w$", "\\(?=", "[(?=]", "\\\\p", "^[^\\x00\\]]+$"])(
  "the pattern %s is advertised",
  (pattern) => expect(shown({ ...text, pattern }).pattern).toBe(pattern),
);

test("a pattern that is not advertised still decides, and its format stays", async () => {
  const schema = compiled(z.object({ wait: z.iso.duration() }));
  expect(schema.advertised.properties.wait).toEqual({ type: "string", format: "duration" });
  expect([(await schema.check({ wait: "PT1H" })).ok, (await schema.check({ wait: "P" })).ok]).toEqual([true, false]);
});

test("a tuple is advertised as a list, with its length and order", async () => {
  const schema = compiled(
    z.object({ point: z.tuple([z.number(), z.number()]), pair: z.tuple([z.string().describe("key"), z.boolean()]) }),
  );
  expect(schema.advertised.properties).toMatchObject({
    point: { items: { type: "number" }, maxItems: 2 },
    pair: { items: { anyOf: [text, { type: "boolean" }] }, description: "In order: string (key), boolean." },
  });
  expect((await schema.check({ point: [1, 2], pair: [true, "a"] })).ok).toBe(false);
});

test("an alias is no name that the schema has, and keeps the words that it loses", () => {
  const { advertised } = compiled(
    object({ $top: text, "@top": text, top: text, "date>=": text, 名前: text, "é è": text }, { required: ["$top"] }),
  );
  expect(Object.keys(advertised.properties)).toEqual(["top_2", "top_3", "top", "date_gte", "value", "e_e"]);
  expect([advertised.required, advertised.properties.value.description]).toEqual([["top_2"], "名前"]);
});

test("aliases are restored through lists, cycles and JSON strings, but not in free-form objects", () => {
  const filter = object({ $eq: text, $and: { type: "array", items: { $ref: "#/$defs/filter" } } });
  const schema = compiled(object({ where: { $ref: "#/$defs/filter" }, labels: object({}) }, { $defs: { filter } }));
  const [aliased, original] = [{ and: [{ and: [{ eq: "a" }] }] }, { $and: [{ $and: [{ $eq: "a" }] }] }];
  expect(schema.restore({ where: aliased, labels: { eq: 1 } }, limits)).toEqual({ where: original, labels: { eq: 1 } });
  expect(schema.restore({ where: JSON.stringify(aliased) }, limits)).toEqual({ where: original });
});

test("a default, and a reference to a property, follow the aliases", () => {
  const page = object({ $top: text }, { default: { $top: "5" } });
  const { original, aliases } = compiled(object({ "a[b]": page, again: { $ref: "#/properties/a%5Bb%5D" } }));
  expect(aliases.inSchema(original).properties).toEqual({
    a_b: object({ top: text }, { default: { top: "5" } }),
    again: { $ref: "#/properties/a_b" },
  });
});

test("a property named __proto__ becomes a key, not a prototype", () => {
  const schema = compiled(JSON.parse('{"type":"object","properties":{"__proto__":{}}}'));
  expect(JSON.stringify(schema.restore({ proto: { a: 1 } }, limits))).toBe('{"__proto__":{"a":1}}');
});

test("a schema that needs no change has no aliases and no second copy", () => {
  const schema = compiled(object({ name: { ...text, pattern: "^a" }, tags: { type: "array", items: text } }));
  expect(schema.aliases).toBeUndefined();
  expect(schema.advertised).toBe(schema.inlined);
});

const name = fc.constantFrom("$top", "top", "top_2", "filter[name]", "filter name", "名前", "x".repeat(70));

/** A schema, with a value that is likely to fit it. */
const { example } = fc.letrec((tie) => ({
  example: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      [{ type: "integer" }, 1],
      [{ ...text, pattern: "^(?!-)" }, "a"],
      [{ ...text, pattern: "^\\p{Lu}" }, "É"],
      [{ not: { ...text, pattern: "(a)\\1" } }, "ab"],
      [{ type: "object", patternProperties: { "^(?=k)": text }, additionalProperties: false }, { k: "v" }],
      [
        { type: "object", additionalProperties: text },
        { top: "free", filter_name: "form" },
      ],
    ),
    tie("record"),
    tie("record").map(([items, value]) => [{ type: "array", items }, [value]]),
    fc
      .array(tie("example"), { minLength: 1, maxLength: 3 })
      .map((all) => [{ type: "array", prefixItems: all.map(([one]) => one), items: false }, all.map(([, one]) => one)]),
    fc
      .tuple(tie("example"), fc.constantFrom({ ...text, pattern: "^(?=z)" }, { prefixItems: [false], type: "array" }))
      .map(([[one, value], other]) => [{ oneOf: [one, other] }, value]),
  ),
  record: fc
    .uniqueArray(fc.tuple(name, tie("example")), { selector: ([key]) => key, minLength: 1, maxLength: 3 })
    .map((fields) => {
      const side = (at) => Object.fromEntries(fields.map(([key, pair]) => [key, pair[at]]));
      return [object(side(0), { required: Object.keys(side(0)), additionalProperties: false }), side(1)];
    }),
}));

/** Writes a value as a model would that has only seen the advertised schema, whose properties keep their order. */
function asAdvertised(value, original, advertised) {
  if (original.oneOf) return asAdvertised(value, original.oneOf[0], advertised);
  if (Array.isArray(value))
    return value.map((item, at) => asAdvertised(item, original.prefixItems?.[at] ?? original.items, advertised));
  if (!original.properties) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      advertised[key],
      asAdvertised(child, original.properties[key], advertised),
    ]),
  );
}

test("providers take any schema as advertised, and a valid value fits it and comes back whole", async () => {
  const ajv = new Ajv2020({ strict: false });
  let renamed = 0;
  await fc.assert(
    fc.asyncProperty(example, fc.uniqueArray(name), async ([field, value], others) => {
      // `names` lists every name, so that the test can read each one's alias.
      const all = ["$top", "filter[name]", "filter name", "名前", "x".repeat(70), ...others];
      const names = object(Object.fromEntries(all.map((key) => [key, { title: key }])));
      const schema = compiled(object({ field, names }));
      expect(providerRefusals(schema.advertised)).toEqual([]);
      const listed = Object.entries(schema.advertised.properties.names.properties);
      expect(listed).toHaveLength(new Set(all).size);
      const aliasOf = {
        top: "top",
        top_2: "top_2",
        ...Object.fromEntries(listed.map(([key, { title }]) => [title, key])),
      };
      const [args, sent] = [{ field: value }, { field: asAdvertised(value, field, aliasOf) }];
      expect((await schema.check(args)).ok).toBe(true);
      expect(ajv.validate(schema.advertised, sent)).toBe(true);
      expect(schema.restore(sent, limits)).toEqual(args);
      expect(schema.restore(args, limits)).toBe(args);
      if (JSON.stringify(sent) !== JSON.stringify(args)) renamed++;
    }),
    { seed: 21, numRuns: 120 },
  );
  expect(renamed).toBeGreaterThan(40);
});
