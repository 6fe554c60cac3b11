import { isJsonObject, toJson } from "../../lib/json.ts";
import { type JsonLimits, limitPassedBy, limitRule } from "../../lib/json-limits.ts";
import { type Failed, type Succeeded, success } from "../outcome.ts";
import { Aliases } from "./aliases.ts";
import { inlinedSchema } from "./inline.ts";
import { type Issue, invalid } from "./issues.ts";
import { jsonSchemaValidator } from "./json-schema.ts";
import { portableSchema } from "./portable.ts";
import { reviveJsonStrings } from "./revive.ts";
import { standardJsonSchema, standardValidator } from "./standard.ts";
import type { JsonSchema, Schema, StandardSchema, Validator, Verdict } from "./types.ts";
import { unknownKeys } from "./unknown-keys.ts";

/** A schema made ready for use. Each part is worked out when first needed, since most tools of a large API never are. */
export interface CompiledSchema {
  /** The whole schema, as JSON Schema. */
  readonly original: JsonSchema;
  /** The same in one piece, with no reference. It may accept more than the original. */
  readonly inlined: JsonSchema;
  /** The form that every client and model provider takes. It may accept more still, and an input's has the aliases. */
  readonly advertised: JsonSchema;
  /** Absent when every name is portable, as nearly always, and for an output. */
  readonly aliases: Aliases | undefined;
  /** Gives arguments their original names. It is the same value if it has no alias, or is past the limits. */
  restore(args: unknown, limits: JsonLimits): unknown;
  /** Validates against the original. Throws if the schema itself is broken. */
  check(value: unknown, options?: CheckOptions): Succeeded | Failed | Promise<Succeeded | Failed>;
}

export interface CheckOptions {
  /** Refuses keys that the schema would drop or does not name. */
  readonly isStrict?: boolean;
  /** Applies to objects and lists that came as JSON strings. */
  readonly limits?: JsonLimits;
  /** Names properties in a failure as they were advertised. */
  readonly isByModel?: boolean;
}

const noArguments: JsonSchema = { type: "object", properties: {} };

export function compileSchema(schema: Schema | undefined, side: "input" | "output"): CompiledSchema {
  return new LazySchema(schema ?? noArguments, side);
}

class LazySchema implements CompiledSchema {
  readonly #schema: Schema;
  readonly #side: "input" | "output";
  #original?: JsonSchema;
  #inlined?: JsonSchema;
  #advertised?: JsonSchema;
  #aliases?: Aliases | null;
  #validator?: Validator;

  constructor(schema: Schema, side: "input" | "output") {
    this.#schema = schema;
    this.#side = side;
  }

  get original(): JsonSchema {
    this.#original ??= isStandardSchema(this.#schema) ? standardJsonSchema(this.#schema, this.#side) : this.#schema;
    return this.#original;
  }

  get inlined(): JsonSchema {
    this.#inlined ??= inlinedSchema(this.original, this.#side);
    return this.#inlined;
  }

  get advertised(): JsonSchema {
    // Providers are sent no output schema, and a result keeps its names.
    this.#advertised ??= this.#side === "input" ? portableSchema(this.inlined, this.aliases) : this.inlined;
    return this.#advertised;
  }

  get aliases(): Aliases | undefined {
    if (this.#aliases === undefined) {
      // A schema that cannot be written as JSON Schema is never listed, but its tool can still be called.
      this.#aliases = null;
      try {
        if (this.#side === "input") this.#aliases = Aliases.of(this.original) ?? null;
      } catch {}
    }
    return this.#aliases ?? undefined;
  }

  restore(args: unknown, limits: JsonLimits): unknown {
    const { aliases } = this;
    if (!aliases) return args;
    try {
      if (limitPassedBy(args, limits)) return args;
      const restored = aliases.restore(args);
      // An object that came as a JSON string may hold aliases too.
      const revived = reviveJsonStrings(restored, this.inlined, limits);
      if (revived === restored || limitPassedBy(revived, limits)) return restored;
      const whole = aliases.restore(revived);
      return whole === revived ? restored : whole;
    } catch {
      // Validation meets the same fault, and reports it.
      return args;
    }
  }

  check(value: unknown, options: CheckOptions = {}): Succeeded | Failed | Promise<Succeeded | Failed> {
    const verdict = this.#validate(value);
    if (verdict instanceof Promise || verdict.issues) return this.#reconsider(value, verdict, options);
    return this.#conclude(value, verdict, options);
  }

  #conclude(sent: unknown, verdict: Verdict, options: CheckOptions): Succeeded | Failed {
    if (verdict.issues) return this.#refuse(verdict.issues, options);
    const doubled = this.aliases?.issuesIn(sent) ?? [];
    if (doubled.length > 0) return this.#refuse(doubled, options);
    const unknown = options.isStrict ? unknownKeys(sent, verdict.value, this.original) : [];
    return unknown.length > 0 ? this.#refuse(unknown, options) : success(verdict.value);
  }

  #refuse(issues: readonly Issue[], { isByModel }: CheckOptions): Failed {
    const aliases = isByModel && this.aliases;
    return invalid(aliases ? issues.map((issue) => aliases.inIssue(issue)) : issues);
  }

  #validate(value: unknown): Verdict | Promise<Verdict> {
    this.#validator ??= isStandardSchema(this.#schema)
      ? standardValidator(this.#schema, () => this.inlined)
      : jsonSchemaValidator(this.#schema);
    return this.#validator(value);
  }

  /** Retries a refused value: some clients send objects as JSON strings, and a date is valid only as JSON. */
  async #reconsider(
    value: unknown,
    first: Verdict | Promise<Verdict>,
    options: CheckOptions,
  ): Promise<Succeeded | Failed> {
    const verdict = await first;
    if (!verdict.issues) return this.#conclude(value, verdict, options);
    const { limits = { depth: 64, values: Number.POSITIVE_INFINITY } } = options;
    const isInput = this.#side === "input";
    const revived = isInput ? reviveJsonStrings(value, this.inlined, limits) : JSON.parse(toJson(value));
    if (revived === value) return this.#refuse(verdict.issues, options);
    const limit = isInput && limitPassedBy(revived, limits);
    if (limit) return invalid([{ path: "", message: limitRule(limit, limits) }]);
    return this.#conclude(revived, await this.#validate(revived), options);
  }
}

export function isStandardSchema(value: unknown): value is StandardSchema {
  return (typeof value === "function" || isJsonObject(value)) && "~standard" in value;
}

/** Returns why a value is not a usable schema, or `undefined`. */
export function schemaError(value: unknown): string | undefined {
  if (isStandardSchema(value)) {
    const { vendor, jsonSchema } = value["~standard"];
    if (jsonSchema) return undefined;
    return `is a ${vendor} schema that gives no JSON Schema; use Zod 4.2 or later, ArkType, or Valibot's toStandardJsonSchema()`;
  }
  if (!isJsonObject(value)) return "must be a Standard Schema or a JSON Schema object";
  if (Object.values(value).some(isStandardSchema)) return "is an object of schemas; wrap it, as in z.object({ … })";
  return undefined;
}
