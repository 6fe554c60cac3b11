import { toJson } from "../../../lib/json.ts";
import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { isNamedLikeDeletion } from "../../deletion.ts";
import { objectIn, textIn } from "../../openapi/document/fields.ts";
import type { Operation } from "../../openapi/document/operations.ts";
import { snakeCase } from "../../openapi/names.ts";
import type { Choice, Destination } from "../../openapi/tools.ts";
import type { Procedure, Route } from "../app.ts";
import { inputOf } from "./input.ts";
import { resultOf } from "./reply.ts";

/** `post.byId` is `post.by_id`, and in a clash `trpc.post.by_id`, after its router's path. */
export function procedureNames({ path }: Pick<Route, "path">, { name }: Procedure): string[] {
  const own = name.split(".").map(snakeCase).filter(Boolean).join(".") || "procedure";
  const endpoint = snakeCase(path.slice(0, path.lastIndexOf(`/${encodeURIComponent(name.split(".")[0] ?? "")}`)));
  return [own, `${endpoint || "trpc"}.${own}`];
}

/** What `include` and `exclude` see. Its tags are the routers that it is in, and its id is its own spelling. */
export function procedureOperation({ method, path }: Route, { name }: Procedure): Operation {
  return { method, path, tags: name.split(".").slice(0, -1), node: { operationId: name }, item: {} };
}

/** A tool that requests a procedure from the app, so that its `createContext` and all its middleware run. */
export function procedureTool(
  { method, path }: Route,
  procedure: Procedure,
  { lostNames, input: refined, ...settings }: Choice,
  { base, traits, send }: Destination,
  warn: (sentence: string) => void,
): ToolDefinition {
  const { schema, isOpen, isWrapped, inputFrom } = inputOf(procedure, refined);
  if (isOpen)
    warn(
      `${settings.name} takes any input, since its validator gives no JSON Schema; use Zod 4, ArkType or Valibot's toStandardJsonSchema(), or refine its \`input\``,
    );
  const writes = procedure.type === "mutation";
  return sourceTool(
    {
      description: descriptionOf(procedure),
      ...settings,
      write: settings.write ?? writes,
      risk: settings.risk ?? (writes && isNamedLikeDeletion(procedure.name) ? "high" : undefined),
      input: schema,
      async run(args, ctx: CallContext) {
        const input = inputFrom(objectIn(JSON.parse(toJson(args))));
        const sent = input === undefined ? undefined : JSON.stringify(procedure.transformer.input.serialize(input));
        const headers = new Headers({ accept: "application/json", ...ctx.running.invocation.trace });
        if (writes) headers.set("content-type", "application/json");
        const query = writes || sent === undefined ? [] : [`input=${encodeURIComponent(sent)}`];
        const body = writes && sent !== undefined ? Buffer.from(sent) : undefined;
        return resultOf(await send({ method, path, query, headers, body }, ctx), procedure, isWrapped, ctx);
      },
    },
    { ...traits, lostNames, target: base, route: { method, path } },
  );
}

/** `meta.description`, or where the plug-ins for MCP and OpenAPI have people put it. */
function descriptionOf({ name, type, meta }: Procedure): string {
  const own = objectIn(meta);
  const [mcp, openapi] = [objectIn(own.mcp), objectIn(own.openapi)];
  const written = [mcp.description, own.description, openapi.description, own.summary, openapi.summary];
  return written.map(textIn).find(Boolean) ?? `The tRPC ${type} ${name}.`;
}
