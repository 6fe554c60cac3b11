import { z } from "zod";
import { maxWindowSeconds } from "../model/gate.ts";

/** Fields that hold a path, which is relative to the config file. A URL in one is left as it is. */
export const pathFields: z.core.$ZodRegistry = z.registry();

/** Fields that hold a credential although their name doesn't say so. */
export const secretFields: z.core.$ZodRegistry = z.registry();

/** Fields that hold no credential although their key may say so. */
export const plainFields: z.core.$ZodRegistry = z.registry();

/** Sections, or entries of one, that an unset variable turns off while the rest of the config serves. */
export const optionalParts: z.core.$ZodRegistry = z.registry();

export function path(): z.ZodString {
  return z.string().min(1).register(pathFields);
}

/** Refuses other tools' SQLite URLs, which would be read as a path and create an empty file. */
export function databaseUrl(): z.ZodString {
  return path().regex(
    /^(postgres(ql)?:\/\/|(?![a-z][a-z0-9+.-]+:\/\/|(sqlite3?|file):))/i,
    "must be the path of a SQLite file, or a postgres:// URL",
  );
}

export function secret(): z.ZodString {
  return z.string().register(secretFields);
}

export function httpUrl(): z.ZodURL {
  return z.url({ protocol: /^https?$/, error: "must be an http or https URL" });
}

export function seconds(): z.ZodNumber {
  return z.number().positive();
}

/** A string that is refused with whatever problem `problemIn` finds in it. */
export function checkedBy(problemIn: (text: string) => string | undefined): z.ZodString {
  return z.string().check(({ value, issues }) => {
    const message = problemIn(value);
    if (message) issues.push({ code: "custom", input: value, message });
  });
}

/** A source's name, which begins the names of its tools. */
export function sourceName(): z.ZodString {
  return z.string().regex(/^[A-Za-z0-9_][\w-]{0,31}$/, "must be 1 to 32 letters, digits, dashes or underscores");
}

export const rateLimitField = z.strictObject({
  calls: z.int().positive().describe("How many calls a window admits."),
  perSeconds: z.number().positive().max(maxWindowSeconds).default(60).describe("The window's length."),
});
