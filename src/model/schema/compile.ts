import type { Ajv2020, FuncKeywordDefinition, Options, ValidateFunction } from "ajv/dist/2020.js";
import { canonicalJson } from "../../lib/json.ts";
import { ajvIssues } from "./ajv-issues.ts";
import { modernSchema } from "./dialect.ts";
import type { Issue } from "./issues.ts";
import type { JsonSchema } from "./types.ts";

/** Gives what is wrong with a value, or `undefined`. */
export type Check = (value: unknown) => Issue[] | undefined;

export interface CompileOptions {
  readonly validateFormats: boolean;
  /** Stops at the first issue. */
  readonly isHasty: boolean;
}

/** Runs a regular expression of a schema, or of a `format`. */
export type Engine = (pattern: RegExp) => (text: string) => boolean;

export type Compile = (schema: JsonSchema, options: CompileOptions, engine: Engine) => Check;

/** Replaces Ajv's keywords, which compare each pair of items and deny that 111848.18 is a multiple of 0.01. */
const keywords = [
  {
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    error: { message: "must not have duplicate items" },
    validate: (isSet: boolean, items: unknown[]) => !isSet || new Set(items.map(canonicalJson)).size === items.length,
  },
  {
    keyword: "multipleOf",
    type: "number",
    errors: false,
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
    validate(step: number, value: number) {
      const times = value / step;
      return Math.abs(times - Math.round(times)) <= Math.max(1e-9, 2 * Number.EPSILON * Math.abs(times));
    },
  },
] satisfies FuncKeywordDefinition[];

/** Each schema has an Ajv of its own, so that equal `$id`s never meet and a dropped tool frees its code. */
export async function loadCompiler(): Promise<Compile> {
  const [{ Ajv2020: Ajv }, formats] = await Promise.all([import("ajv/dist/2020.js"), import("ajv-formats")]);

  function build(schema: JsonSchema, options: Options, engine: Engine): ValidateFunction {
    const regExp = (source: string, flags: string): { test(text: string): boolean; toString(): string } => {
      const pattern = lenientRegExp(source, flags);
      // Ajv tells patterns apart by their text.
      return { test: engine(pattern), toString: () => String(pattern) };
    };
    const ajv: Ajv2020 = new Ajv({
      ...options,
      strict: false,
      verbose: true,
      meta: false,
      validateSchema: false,
      ownProperties: true,
      logger: false,
      code: { regExp: Object.assign(regExp, { code: "regExp" }) },
    });
    formats.default.default(ajv, { keywords: false });
    for (const name of slowFormats) ajv.addFormat(name, engine(ajv.formats[name] as RegExp));
    for (const definition of keywords) ajv.removeKeyword(definition.keyword).addKeyword(definition);
    return ajv.compile(modernSchema(schema));
  }

  /** To stop at the first error Ajv nests a block for each property, and thousands overflow the stack. */
  function buildHasty(schema: JsonSchema, validateFormats: boolean, engine: Engine): ValidateFunction {
    try {
      return build(schema, { validateFormats }, engine);
    } catch {
      return build(schema, { validateFormats, allErrors: true }, engine);
    }
  }

  return (schema, { validateFormats, isHasty }, engine) => {
    const validate = isHasty
      ? buildHasty(schema, validateFormats, engine)
      : build(schema, { validateFormats, allErrors: true }, engine);
    return (value) => (validate(value) ? undefined : ajvIssues(validate.errors ?? [], validate.schema as JsonSchema));
  };
}

/** The formats whose regular expression takes more than linear time. */
const slowFormats = ["url"];

/** Real schemas escape what needs no escape, as in `\_`, which only the non-Unicode mode allows. */
function lenientRegExp(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}
