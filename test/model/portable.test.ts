import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { compileSchema } from "../../src/model/schema/schema.ts";

const advertised = (schema) => compileSchema(schema, "input").advertised;
const accepts = async (schema, value) => (await compileSchema(schema, "input").check(value)).ok;
const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });

test("a root union becomes one object, and the original still decides", async () => {
  const input = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("card"), number: z.string() }),
    z.object({ kind: z.literal("cash") }),
  ]);
  expect(advertised(input)).toEqual({
    type: "object",
    properties: {
      kind: {
        anyOf: [
          { type: "string", const: "card" },
          { type: "string", const: "cash" },
        ],
      },
      number: { type: "string" },
    },
    required: ["kind"],
  });
  expect(await accepts(input, { kind: "card" })).toBe(false);
});

test("a cycle is cut, and still validated at every depth", async () => {
  const shelf = object({ name: { type: "string" }, parent: { $ref: "#" } });
  expect(advertised(shelf).properties.parent).toEqual({ type: "object" });
  expect(await accepts(shelf, { parent: { parent: { name: 1 } } })).toBe(false);
});

test("references that double at each step stay within a budget", () => {
  const $defs = { n40: { type: "string" } };
  for (let n = 0; n < 40; n++)
    $defs[`n${n}`] = object({ a: { $ref: `#/$defs/n${n + 1}` }, b: { $ref: `#/$defs/n${n + 1}` } });
  expect(JSON.stringify(advertised(object({ root: { $ref: "#/$defs/n0" } }, { $defs }))).length).toBeLessThan(100_000);
});

test("wordy definitions count toward that budget", () => {
  const wide = (child) => object(Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`p${n}`, child])));
  const $defs = {
    body: wide({ $ref: "#/$defs/part" }),
    part: wide({ type: "string", description: "word ".repeat(200) }),
  };
  const schema = advertised(object({ body: { $ref: "#/$defs/body" } }, { $defs }));
  expect(Object.keys(schema.properties.body.properties)).toHaveLength(20);
  expect(JSON.stringify(schema).length).toBeLessThan(10_000);
});

test("a property named like a keyword is kept", () => {
  const properties = {
    $ref: { type: "string" },
    definitions: { type: "string" },
    nullable: { type: "boolean" },
    id: { type: "string" },
  };
  const { $ref: ref, ...plain } = properties;
  expect(compileSchema(object(properties), "input").inlined.properties).toEqual(properties);
  expect(advertised(object(properties)).properties).toEqual({ ref, ...plain });
});

test.each([
  ["example", { type: "string", example: "a" }, "a", 1],
  ["nullable with no type", { nullable: true, minLength: 2 }, null, "a"],
  ["a nullable enum", { type: "string", enum: ["s"], nullable: true }, null, "m"],
  ["a needless escape", { type: "string", pattern: "^a\\_b$" }, "a_b", "ab"],
  [
    "a repeated $id",
    {
      allOf: [
        { $id: "x", type: "integer" },
        { $id: "x", minimum: 1 },
      ],
    },
    1,
    0,
  ],
  ["a boolean exclusiveMinimum", { type: "number", minimum: 0, exclusiveMinimum: true }, 0.5, 0],
  ["dependencies", { dependencies: { a: ["b"] } }, { a: 1, b: 1 }, { a: 1 }],
  ["a decimal multipleOf", { type: "number", multipleOf: 0.01 }, 19.99, 19.995],
  ["a decimal multipleOf and a large value", { multipleOf: 0.01 }, 111848.18, 111848.185],
  ["uniqueItems", { uniqueItems: true }, [{ a: 1 }, { a: "1" }], [{ a: 1, b: 2 }, 0, { b: 2, a: 1 }]],
  ["a format", { type: "string", format: "date" }, "2026-02-28", "2026-02-30"],
  ["$async", { $async: true, type: "string" }, "a", 1],
])("a schema with %s validates", async (_name, field, good, bad) => {
  expect(await accepts(object({ field }), { field: good })).toBe(true);
  expect(await accepts(object({ field }), { field: bad })).toBe(false);
});

const { node } = fc.letrec((tie) => ({
  node: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      { type: "string" },
      { type: "integer", nullable: true },
      { type: "array" },
      { $ref: "#" },
      { $ref: "#/definitions/pair" },
      true,
    ),
    fc.record({ type: fc.constant("array"), items: fc.oneof(tie("node"), fc.tuple(tie("node"))) }),
    fc.record({ properties: fc.record({ a: tie("node"), b: tie("node") }), required: fc.subarray(["a", "b"]) }),
    fc.record({ oneOf: fc.tuple(tie("node"), tie("node")) }),
    fc.record({ allOf: fc.tuple(tie("node"), tie("node")) }),
    fc.record({ not: tie("node") }),
  ),
}));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom("s", 1, null),
    fc.array(tie("value"), { maxLength: 2 }),
    fc.record({ a: tie("value"), b: tie("value") }, { requiredKeys: [] }),
  ),
}));

test("the advertised schema is valid, has no reference, and accepts all that the original does", async () => {
  const ajv = new Ajv2020({ strict: false });
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(
      node,
      node,
      fc.array(fc.record({ a: value, b: value }), { minLength: 20, maxLength: 20 }),
      async (a, b, samples) => {
        const definitions = { pair: object({ a: { type: "integer" }, b: { $ref: "#/definitions/pair" } }) };
        const schema = compileSchema(
          { anyOf: [object({ a }), object({ a: b }, { required: ["b"] })], definitions },
          "input",
        );
        expect(JSON.stringify(schema.advertised)).not.toMatch(/\$ref|nullable/);
        expect(Object.keys(schema.advertised)).not.toContain("anyOf");
        const fits = ajv.compile(schema.advertised);
        for (const sample of samples) {
          if (!(await schema.check(sample)).ok) continue;
          accepted++;
          expect(fits(sample)).toBe(true);
        }
      },
    ),
    { seed: 7, numRuns: 150 },
  );
  expect(accepted).toBeGreaterThan(500);
});
