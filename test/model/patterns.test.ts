import fc from "fast-check";
import { expect, test } from "vitest";
import { hasCostlyReferences, SlowCheckError, stepsBound } from "../../src/model/schema/cost.ts";
import { jsonSchemaValidator } from "../../src/model/schema/json-schema.ts";
import { linearTest } from "../../src/model/schema/linear-regexp.ts";
import { bodyOf, object, oneOperation, shop } from "../openapi/api.ts";

const many = "a".repeat(60);
const accepts = async (schema, value) => !(await jsonSchemaValidator(schema)(value)).issues;

test.each([
  ["^(?!\\.)(?!.*\\.\\.)[\\w.]+@([a-z]+\\.)+[a-z]{2,}$", "a.b@example.com", "a..b@example.com"],
  ["^(['\"]).*\\1$", "'a'", "'a\""],
  ["^\\p{Script=Greek}+$", "αβ", "ab"],
  ["^a{1500}$", "a".repeat(1500), "a".repeat(1499)],
  ["^[a-z\\_]+\\s.$", "a_\u00a0b", "a_ \r"],
  [`^(${Array.from({ length: 600 }, (_, index) => `w${index}`).join("|")})$`, "w599", "w600"],
  // A backtracking engine never gets to the second branch.
  ["^(a+)+$|^a+b$", `${many}b`, `${many}c`],
  ["^(\\_|a+)+$|^a+b$", `${many}b`, `${many}c`],
])("a pattern means what it does in ECMAScript (%#)", async (pattern, valid, invalid) => {
  expect(await accepts({ pattern }, valid)).toBe(true);
  expect(await accepts({ pattern }, invalid)).toBe(false);
  expect(await accepts({ not: { pattern } }, invalid)).toBe(true);
  const keyed = { patternProperties: { [pattern]: true }, additionalProperties: false };
  expect([await accepts(keyed, { [valid]: 1 }), await accepts(keyed, { [invalid]: 1 })]).toEqual([true, false]);
});

test("the event loop turns during a check that is given up, and other checks are answered", async () => {
  const validate = jsonSchemaValidator({ pattern: "^(?=(a+)+$)" });
  const order = [];
  await validate("a");
  const slow = validate(`${many}!`).catch((error) => order.push(error));
  await new Promise((resolve) => setTimeout(resolve));
  order.push(await accepts({ pattern: "^a+$" }, many));
  await slow;
  expect(order).toEqual([true, expect.any(SlowCheckError)]);
  expect(await validate("aa")).toEqual({ value: "aa" });
});

test("references that double at every level are given up too", async () => {
  const twice = (index) => ({ allOf: [1, 2].map(() => ({ $ref: `#/$defs/d${index + 1}` })) });
  const levels = Array.from({ length: 40 }, (_, index) => [`d${index}`, twice(index)]);
  const schema = { $ref: "#/$defs/d0", $defs: { ...Object.fromEntries(levels), d40: { type: "string" } } };
  await expect(accepts(schema, "a")).rejects.toThrow(SlowCheckError);
  expect(hasCostlyReferences({ ...schema, $ref: "#/$defs/d38" })).toBe(false);
});

test("a common pattern is checked at once, with no promise", async () => {
  const validate = jsonSchemaValidator({ items: { pattern: "^[a-z0-9_-]{1,39}$" } });
  await validate([]);
  expect(validate(["toolkeep", "a_b"])).toEqual({ value: ["toolkeep", "a_b"] });
  expect(stepsBound(/^-?\d+$/)(20)).toBeLessThan(10_000);
  for (const slow of [/(a|a)*b/, /^(a)\1/, /^a*a*a*a*a*b/, /^[(]a+a+a+a+a+b/, new RegExp(`^${"a?".repeat(30)}b`)])
    expect(stepsBound(slow)(60)).toBeGreaterThan(1e8);
});

test("an API's pattern with no repeated group, which can still take for ever, is enforced", async () => {
  const text = { type: "string", pattern: `^${"a*".repeat(12)}b$` };
  const { call } = await shop(oneOperation("POST /notes", bodyOf(object({ text }))));
  expect((await call({ text: "a".repeat(200) })).error.detail).toHaveProperty("text");
  expect((await call({ text: `${"a".repeat(200)}b` })).ok).toBe(true);
});

test("the linear engine agrees with the language's", () => {
  const atoms = String.raw`a b . \s \S \w \W \d \b \B ^ $ [^a] [\s\-] [] [^] \_ \A \z \p{L} \P{Lu} [[:alpha:]] é 😀 \u{1F600} \0 [\b] (a|b) (?<=a) (?<!b) (?=a) | a{,2}`;
  const piece = fc.tuple(fc.constantFrom(...atoms.split(" ")), fc.constantFrom("", "", "*", "+?", "?", "{2}"));
  const text = fc.string({ unit: fc.constantFrom(..."abAz_-1 é😀\n\r\v\u00a0\u2028\0\b"), maxLength: 4 });
  const agrees = fc.property(fc.array(piece, { maxLength: 4 }), fc.array(text, { minLength: 10 }), (pieces, texts) => {
    for (const flags of ["u", ""]) {
      let pattern;
      try {
        pattern = new RegExp(pieces.flat().join(""), flags);
      } catch {
        continue;
      }
      expect(texts.map(linearTest(pattern)), String(pattern)).toEqual(texts.map((one) => pattern.test(one)));
    }
  });
  fc.assert(agrees, { seed: 1, numRuns: Number(process.env.RUNS ?? 1000) });
});
