import { expect, test } from "vitest";
import { z } from "zod";
import { descriptionsOf } from "../../src/model/schema/descriptions.ts";

const of = (schema, args) => descriptionsOf(z.toJSONSchema(schema), args);
const cents = z.int().describe("In cents.");

test("each argument that was sent gets its description, and a list's items get theirs once", () => {
  const schema = z.object({
    total: cents.nullable(),
    unsent: cents.optional(),
    lines: z.array(z.object({ price: cents, tax: cents.optional() })).describe("What was bought."),
    fees: z.record(z.string(), cents),
  });
  expect(of(schema, { total: 3, lines: [{ price: 1 }, { price: 2, tax: 1 }], fees: { post: 1 }, other: 1 })).toEqual({
    total: "In cents.",
    lines: "What was bought.",
    "lines.0.price": "In cents.",
    "lines.1.tax": "In cents.",
    "fees.post": "In cents.",
  });
});

test("a union gives the unit of the branch that the value belongs to", () => {
  const money = z.discriminatedUnion("currency", [
    z.object({ currency: z.literal("USD"), amount: cents }),
    z.object({ currency: z.literal("JPY"), amount: z.int().describe("In yen.") }),
  ]);
  const payments = ["JPY", "USD"].map((currency) => ({ currency, amount: 5 }));
  expect(of(z.object({ payments: z.array(money) }), { payments })).toEqual({
    "payments.0.amount": "In yen.",
    "payments.1.amount": "In cents.",
  });
});

test("references are followed, even in a circle", () => {
  const schema = {
    properties: { part: { $ref: "#/$defs/part" }, loop: { $ref: "#/properties/loop" } },
    $defs: { part: { allOf: [{ properties: { grams: { description: "Net." }, part: { $ref: "#/$defs/part" } } }] } },
  };
  expect(descriptionsOf(schema, { part: { part: { grams: 1 } }, loop: 1 })).toEqual({ "part.part.grams": "Net." });
});

test("a long list does not crowd out the arguments after it", () => {
  const schema = z.object({ ids: z.array(z.int()), fee: z.object({ amount: cents }) });
  expect(of(schema, { ids: Array(100_000).fill(1), fee: { amount: 1 } })).toEqual({ "fee.amount": "In cents." });
});
