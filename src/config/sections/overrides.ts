import { z } from "zod";
import { jmespathError } from "../../lib/jmespath.ts";
import { conditionError } from "../../model/condition/check.ts";
import { argumentPathError } from "../../model/destination.ts";
import { hitlModes, risks } from "../../model/gate.ts";
import { detectorNames } from "../../model/mask.ts";
import { tiers } from "../../model/principal.ts";
import { checkedBy, rateLimitField, seconds } from "../fields.ts";

const mask = z
  .strictObject({
    fields: z
      .array(
        z
          .string()
          .regex(/[\p{L}\p{N}]/u, "must be a field's name")
          .regex(/^(?!.*\*(?!\.))/, "takes no glob"),
      )
      .optional()
      .describe("Field names, or the ends of dotted paths, at any depth."),
    detect: z.array(z.enum(detectorNames)).optional().describe("The kinds of value to find in any text."),
    exceptRoles: z.array(z.string().min(1)).optional().describe("A caller with one of these roles sees the values."),
  })
  .refine(({ fields = [], detect = [] }) => fields.length + detect.length > 0, "hides nothing: give fields or detect");

const override = z
  .strictObject({
    enabled: z.boolean().optional().describe("`false` removes the tool."),
    tier: z.enum(tiers).optional().describe("The tier that a caller needs."),
    risk: z.enum(risks).optional().describe("`high` asks for approval, whatever the tool's definition says."),
    hitlMode: z.enum(hitlModes).optional().describe("How a call waits for approval."),
    when: checkedBy(conditionError)
      .optional()
      .describe("A CEL condition, such as `args.amount > 100`. A call for which it holds needs approval."),
    description: z.string().optional().describe("Replaces what the model reads."),
    timeoutSeconds: seconds().optional().describe("The tool's deadline."),
    rateLimit: rateLimitField.optional().describe("This tool's limit, for each caller."),
    destinations: z
      .array(checkedBy(argumentPathError))
      .optional()
      .describe(
        "The argument paths that say who or what receives money, data or access; `[]` for none. A glob only adds.",
      ),
    vouches: z
      .array(checkedBy(jmespathError))
      .optional()
      .describe("JMESPath for the result's fields that outsiders cannot set. Their values become known destinations."),
    select: checkedBy(jmespathError)
      .optional()
      .describe("JMESPath that projects the result, unless the call gives its own."),
    mask: mask
      .optional()
      .describe("What to hide in results, errors and previews. Every matching entry's mask applies."),
  })
  .refine(({ when, hitlMode }) => when === undefined || hitlMode !== "none", {
    path: ["when"],
    error: "would gate nothing beside hitl_mode: none; remove one of them",
  });

export type ToolOverride = z.output<typeof override>;

export const overrideSections = {
  toolOverrides: z.record(z.string(), override).default({}).describe("Policy for tools, by dotted name or glob."),
};
