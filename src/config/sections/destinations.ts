import { z } from "zod";

export const destinationsField = z
  .strictObject({
    known: z
      .array(z.string().min(1))
      .default([])
      .describe(
        'Recipients, accounts and hosts that need no approval, such as `"*@example.com"` and `"*.example.com"`.',
      ),
    unknown: z
      .enum(["approve", "deny", "allow"])
      .default("approve")
      .describe("What becomes of a model's call to a destination that is not known."),
  })
  .prefault({})
  .describe("Where a model's calls may send money, data or access.");
