import { expect, test } from "vitest";
import { z } from "zod";
import { signatureOf } from "../../src/features/catalogue/signature.ts";
import { resolveTool } from "../../src/registry/resolve.ts";
import { summaryOf } from "../../src/registry/summary.ts";
import { anyTool } from "../support/tools.ts";

const signature = (input, brevity = { room: 200 }) =>
  signatureOf(resolveTool(anyTool("t", { input }), { kind: "code", name: "t" }, {}), brevity);
const one = (schema, more = {}) => ({ type: "object", properties: { a: schema }, required: ["a"], ...more });

test.each([
  [z.object({}), "()"],
  [z.object({ b: z.boolean().optional(), a: z.string(), n: z.number().nullable() }), "(a, n:number, b?:bool)"],
  [z.object({ a: z.array(z.union([z.int(), z.string()])), b: z.array(z.string()) }), "(a:(int|string)[], b:string[])"],
  [z.object({ a: z.array(z.object({ id: z.int(), to: z.iso.date().optional() })) }), "(a:{id:int, to?:date}[])"],
  [z.object({ a: z.record(z.string(), z.string()), "sort[by]": z.any().optional() }), "(a:object, sort_by?:any)"],
  [one({ enum: ["+1", "1", 1, "int", "up", null] }), "(a:'+1'|'1'|1|'int'|up)"],
  [one({ type: ["integer", "string"], pattern: "^-?\\d+$" }), "(a:int)"],
  [one({ oneOf: [one({ const: "x" }), one({ type: "integer" })] }), "(a:{a:x}|{a:int})"],
  [one({ allOf: [one({ type: "string" }), { properties: { b: { type: "integer" } } }] }), "(a:{a, b?:int})"],
  [one({ $ref: "#/$defs/node" }, { $defs: { node: one({ $ref: "#/$defs/node" }) } }), "(a:{a:object})"],
])("a signature gives each argument's type: %#", (input, expected) => {
  expect(signature(input)).toBe(expected);
});

test("a short signature keeps every required argument and those asked for, and marks the gap", () => {
  const optional = z.string().optional();
  const input = z.object({ owner: z.string(), repo: z.string(), body: optional, milestone: optional, to: optional });
  expect(signature(input, { room: 0 })).toBe("(owner, repo, …)");
  expect(signature(input, { room: 3, favours: (text) => text.startsWith("mile") })).toBe(
    "(owner, repo, milestone?, to?, …)",
  );
});

test.each([
  ["Get an order. It has lines.", "Get an order"],
  ["\n  Lists files\nin a folder", "Lists files"],
  ["Reads a name, e.g. a.txt, from v1.2 on.", "Reads a name, e.g. a.txt, from v1.2 on"],
  ["word ".repeat(40), `${"word ".repeat(23)}word…`],
])("a summary is the first sentence: %#", (description, expected) => {
  expect(summaryOf(description)).toBe(expected);
});
