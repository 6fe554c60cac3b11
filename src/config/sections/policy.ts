import { z } from "zod";
import { destinationsField } from "./destinations.ts";
import { rulesField } from "./rules.ts";

export const policySections = {
  policy: z
    .strictObject({ rules: rulesField, destinations: destinationsField })
    .prefault({})
    .describe("Which calls are denied, and which need a human."),
};
