import { sourceTool, type ToolDefinition } from "../../model/definition.ts";
import type { JsonSchema, StandardSchema } from "../../model/schema/types.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { isNamedLikeDeletion } from "../deletion.ts";
import type { Destination } from "../openapi/tools.ts";
import { Plan } from "./plan.ts";
import { readReply } from "./reply.ts";
import { requestHeaders } from "./response.ts";
import type { Operation } from "./schema/convert.ts";
import type { Schema } from "./schema/schema.ts";

/** The tool of a query or a mutation. Its arguments are worked out at their first use. */
export function toolOf(
  operation: Operation,
  schema: Schema,
  { base, traits, send }: Destination,
  timeoutSeconds: number | undefined,
): ToolDefinition {
  const { name, description, kind, path, lostNames, isDeprecated, hasFields } = operation;
  const write = kind === "mutation";
  let plan: Plan | undefined;
  let listed: JsonSchema | undefined;
  const planOf = (): Plan => {
    plan ??= new Plan(operation, schema);
    return plan;
  };
  const jsonSchema = (): JsonSchema => {
    listed ??= planOf().jsonSchema();
    return listed;
  };
  const input: StandardSchema = {
    "~standard": {
      version: 1,
      vendor: "toolkeep",
      validate: async (value) => planOf().validate(value),
      jsonSchema: { input: jsonSchema, output: jsonSchema },
    },
  };
  return sourceTool(
    {
      name,
      description,
      input,
      write,
      timeoutSeconds,
      ...(write && path.some(isNamedLikeDeletion) && { risk: "high" }),
      async run(args, ctx: CallContext) {
        const { query, variables, shape } = planOf().document(args as Record<string, unknown>);
        const headers = new Headers(requestHeaders);
        const body = Buffer.from(JSON.stringify({ query, variables }));
        const reply = await send({ method: "POST", path: "", query: [], headers, body, onlyReads: !write }, ctx);
        return readReply(reply, { path, write, shape }, ctx);
      },
    },
    { ...traits, lostNames, target: base, deprecated: isDeprecated, selector: hasFields ? "fields" : undefined },
  );
}
