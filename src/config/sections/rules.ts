import { z } from "zod";
import { conditionError } from "../../model/condition/check.ts";
import { requester } from "../../model/decision.ts";
import { checkedBy } from "../fields.ts";

/** What the audit trail calls the decisions that are no rule's. */
const reservedNames = [
  "auto_approve",
  "destination",
  "egress",
  "grant",
  "hitl_mode",
  "permissions",
  "preview",
  "read_only",
  "app_visibility",
  "app_tools",
  "risk",
  "uses",
  "when",
];

const ruleName = z
  .string()
  .trim()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}\p{M} ._-]{0,99}$/u, "must be up to 100 letters, digits, spaces, dots, _ and -")
  .refine((name) => !reservedNames.includes(name), "is taken: the audit trail uses it for another kind of decision");

const rule = z
  .strictObject({
    name: ruleName.describe("What audit rows, requests and denials call it."),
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
  })
  .check(({ value, issues }) => {
    const { effect, approvers, quorum = 1 } = value;
    const refuse = (key: string, message: string): unknown =>
      issues.push({ code: "custom", input: value, path: [key], message });
    for (const key of ["approvers", "quorum"] as const) {
      if (effect === "deny" && value[key] !== undefined)
        refuse(key, "means nothing beside effect: deny; remove it, or write effect: approve");
    }
    if (effect === "approve" && quorum > 1 && approvers?.every((name) => name === requester))
      refuse("quorum", `can never be met: ${requester} is one person. Add a role to approvers, or lower the quorum`);
  });

export type RuleSettings = z.output<typeof rule>;

export const rulesField = z
  .array(rule)
  .check(({ value, issues }) => {
    const names = new Set<string>();
    for (const [index, { name }] of value.entries()) {
      const message = `"${name}" is the name of another rule already`;
      if (names.has(name)) issues.push({ code: "custom", input: name, path: [index, "name"], message });
      names.add(name);
    }
  })
  .default([])
  .describe("Rules that deny calls or ask for approval, in any order.");
