import fc from "fast-check";
import { expect, test } from "vitest";
import { celEnvironment, strictSource } from "../../src/model/condition/cel.ts";
import { conditionError } from "../../src/model/condition/check.ts";
import { callerVariable } from "../../src/model/condition/condition.ts";
import { shortcutFor } from "../../src/model/condition/shortcut.ts";

const field = fc.constantFrom("args.a", "args.b", "args.a.b", "args.constructor", "caller.email", "caller.claims.a");
const operand = fc.oneof(
  { weight: 4, arbitrary: field },
  { weight: 3, arbitrary: fc.constantFrom('"a"', '"7"', '""', "7", "7.5", "-1", "true", "null", "9007199254740993") },
  fc.constantFrom("size(args.a)", "tool.write", "tool.name", "now", 'timestamp("2026-01-01T00:00:00Z")', "1 / 0"),
);
const list = fc.constantFrom('["a", "7"]', "[7]", "[]", "caller.roles", "caller.groups", "args.b");
const comparison = fc.oneof(
  fc.tuple(operand, fc.constantFrom("==", "!=", "<", "<=", ">", ">="), operand).map((parts) => parts.join(" ")),
  fc.tuple(operand, list).map((parts) => parts.join(" in ")),
  fc.tuple(field, fc.constantFrom("startsWith", "endsWith", "contains"), operand).map(([a, f, b]) => `${a}.${f}(${b})`),
  field.map((path) => `has(${path})`),
  field,
);
const { condition } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 2 },
    { weight: 2, arbitrary: comparison },
    tie("condition").map((inner) => `!(${inner})`),
    fc
      .tuple(tie("condition"), fc.constantFrom("&&", "||"), tie("condition"))
      .map(([a, op, b]) => `(${a}) ${op} (${b})`),
  ),
}));

const scalar = fc.constantFrom("a", "7", "", "😀a", 7, 7.5, -1, 2 ** 53, 7n, true, false, null, undefined, new Date(0));
const value = fc.oneof({ weight: 4, arbitrary: scalar }, fc.array(scalar, { maxLength: 2 }), fc.record({ b: scalar }));
const fields = fc.dictionary(fc.constantFrom("a", "a", "b", "b", "constructor"), value, { minKeys: 1, size: "small" });
const input = fc.record({
  args: fields,
  caller: fc
    .record({
      email: fc.constantFrom("a", undefined),
      roles: fc.constantFrom([], ["a"]),
      claims: fc.record({ a: value, groups: value }),
    })
    .map((caller) => callerVariable({ id: "1", kind: "token", tier: "read", ...caller })),
  tool: fc.boolean().map((write) => ({ name: "a", source: "s", tier: "read", risk: "low", write })),
  now: fc.constantFrom(new Date("2025-01-01"), new Date("2026-01-01")),
});

test("where the shortcut gives an answer, the library gives the same", () => {
  let answered = 0;
  fc.assert(
    fc.property(condition, fc.array(input, { minLength: 20, maxLength: 20 }), (text, inputs) => {
      if (conditionError(text)) return;
      const { ast } = celEnvironment().parse(text);
      const [shortcut, library] = [shortcutFor(ast), celEnvironment().parse(strictSource(ast))];
      for (const each of inputs.filter((one) => typeof shortcut(one) === "boolean")) {
        answered++;
        expect(library(each)).toBe(shortcut(each));
      }
    }),
    { seed: 20, numRuns: 3000 },
  );
  expect(answered).toBeGreaterThan(2000);
});
