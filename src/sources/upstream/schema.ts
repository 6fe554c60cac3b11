import type { StandardSchemaV1 } from "@standard-schema/spec";
import { messageOf } from "../../lib/errors.ts";
import { ToolError } from "../../model/errors.ts";
import { jsonSchemaValidator } from "../../model/schema/json-schema.ts";
import type { JsonSchema, Schema, StandardSchema } from "../../model/schema/types.ts";

/** Patterns and references can be broken, or too slow to check. That is then reported as the server's fault. */
export function untrustedSchema(schema: JsonSchema, tool: string): Schema {
  if (!/"(pattern|patternProperties|\$ref|\$dynamicRef)":|"format":"url"/.test(JSON.stringify(schema))) return schema;
  const check = jsonSchemaValidator(schema);

  async function validate(value: unknown): Promise<StandardSchemaV1.Result<unknown>> {
    try {
      const verdict = await check(value);
      if (!verdict.issues) return verdict;
      return { issues: verdict.issues.map(({ path, message }) => ({ path: path ? [path] : [], message })) };
    } catch (error) {
      throw new ToolError(
        "UPSTREAM_ERROR",
        `${tool} was not run, as its schema cannot be checked: ${messageOf(error)}`,
      );
    }
  }

  const jsonSchema = { input: () => schema, output: () => schema };
  return { "~standard": { version: 1, vendor: "toolkeep", validate, jsonSchema } } satisfies StandardSchema;
}
