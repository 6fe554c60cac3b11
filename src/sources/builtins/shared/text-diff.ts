import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { unifiedDiff } from "../unified-diff.ts";

const text = z.string().max(1_000_000);

const textDiff: Builtin = () =>
  tool({
    name: "text_diff",
    description: "Compare two texts line by line. Gives a unified diff.",
    input: z.strictObject({
      before: text,
      after: text,
      context: z.int().min(0).max(100).default(3).describe("Unchanged lines around each change."),
      ignore_whitespace: z.boolean().optional().describe("At the ends of lines."),
    }),
    async run({ before, after, context, ignore_whitespace: ignoreWhitespace }) {
      const options = { context, ignoreWhitespace, stripTrailingCr: true, timeoutMs: 30_000 };
      const diff = await unifiedDiff(before, after, { names: ["before", "after"], ...options });
      if (diff) return diff;
      return before === after ? "The texts are the same." : "The texts differ only in whitespace at the ends of lines.";
    },
  });

export default textDiff;
