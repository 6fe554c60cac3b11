import { z } from "zod";

export const selectField = z.string().max(2000).optional();

/** Another tool's arguments, which that tool's own schema checks. */
export const argumentsField = z.looseObject({}).optional();

export const callInput = z.strictObject({ name: z.string(), arguments: argumentsField, select: selectField });
