import { z } from "zod";
import { conditionError } from "../../model/condition/check.ts";
import { checkedBy } from "../fields.ts";

const rule = z.strictObject({
  name: z.string().min(1).describe("What audit rows, requests and denials call it."),
  tools: z.array(z.string().min(1)).min(1).describe("The dotted names and globs that it applies to."),
  when: checkedBy(conditionError).optional().describe("A CEL condition. Without one, it applies to every call."),
  effect: z.enum(["approve", "deny"]).describe("`approve` asks a human, and `deny` refuses the call."),
  approvers: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe(
      "The roles that may approve, and `requester` for the caller's own person. Default: anyone who can approve.",
    ),
  quorum: z.int().positive().optional().describe("How many distinct people must approve. Default: 1."),
  message: z.string().min(1).optional().describe("What the caller and the approvers are told."),
});

export type RuleSettings = z.output<typeof rule>;

export const rulesField = z
  .array(rule)
  .default([])
  .describe("Rules that deny calls or ask for approval, in any order.");
