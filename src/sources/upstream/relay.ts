import { setTimeout as sleep } from "node:timers/promises";
import { type InputRequiredResult, isInputRequiredResult, type Tool } from "@modelcontextprotocol/client";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { InputRequest } from "../../model/client.ts";
import { ToolError } from "../../model/errors.ts";
import type { TraceContext } from "../../model/invocation.ts";
import type { CallContext } from "../../pipeline/call.ts";

export interface Relayed {
  method: "tools/call" | "resources/read" | "prompts/get" | "completion/complete";
  params: JsonObject & { _meta?: JsonObject };
  /** Its schema may map arguments to headers. */
  tool?: Tool;
}

/** Sends a caller's request to the server and returns the final result. */
export type Relay = (request: Relayed, ctx: CallContext) => Promise<JsonObject>;

/** Sends one round of a request. Throws only `ToolError`s. */
export interface Sender {
  send(request: Relayed, ctx: CallContext): Promise<JsonObject>;
}

const maxRounds = 10;
const pollMs = 250;
const inputMethods: readonly unknown[] = ["elicitation/create", "sampling/createMessage", "roots/list"];

/** Forwards `_meta` and the trace, and routes a 2026 server's requests for input to the caller. */
export function relayThrough(sender: Sender, server: string): Relay {
  function send(request: Relayed, ctx: CallContext, trace?: TraceContext): Promise<JsonObject> {
    const meta = passedMeta(ctx.running.invocation.client?.meta);
    if (!meta && !trace) return sender.send(request, ctx);
    return sender.send({ ...request, params: { ...request.params, _meta: { ...meta, ...trace } } }, ctx);
  }

  return async (request, ctx) => {
    const { clientSpans } = ctx.running.invocation;
    let sent = request;
    for (let round = 0; round <= maxRounds; round++) {
      const result = await (clientSpans
        ? clientSpans.mcp(request, (trace) => send(sent, ctx, trace))
        : send(sent, ctx));
      if (!isInputRequiredResult(result)) return result;
      sent = await answered(request, result, ctx, server);
    }
    throw new ToolError("UPSTREAM_ERROR", `${server} still asked for input after ${maxRounds} rounds.`);
  };
}

/** The request again, with the caller's answers to what the server asked. */
async function answered(
  request: Relayed,
  { inputRequests, requestState }: InputRequiredResult,
  ctx: CallContext,
  server: string,
): Promise<Relayed> {
  const answers: [string, JsonObject][] = [];
  for (const [key, asked] of Object.entries(inputRequests ?? {})) {
    if (!isInputRequest(asked)) throw new ToolError("UPSTREAM_ERROR", `${server} asked for an unknown kind of input.`);
    answers.push([key, await ctx.ask({ method: asked.method, params: asked.params, key })]);
  }
  if (answers.length === 0) await sleep(pollMs);
  const inputResponses = answers.length > 0 ? Object.fromEntries(answers) : undefined;
  return { ...request, params: { ...request.params, inputResponses, requestState } };
}

/** Drops MCP's own keys, which apply to one hop only. */
export function passedMeta(meta: unknown): JsonObject | undefined {
  if (!isJsonObject(meta)) return undefined;
  const passed = Object.entries(meta).filter(
    ([key]) => key !== "progressToken" && !key.startsWith("io.modelcontextprotocol/"),
  );
  return passed.length > 0 ? Object.fromEntries(passed) : undefined;
}

export function isInputRequest(value: unknown): value is InputRequest {
  return isJsonObject(value) && inputMethods.includes(value.method);
}
