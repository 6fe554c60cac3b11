import { z } from "zod";
import type { AgentSettings } from "../../config/sections/agent.ts";
import type { JsonObject } from "../../lib/json.ts";
import { sourceTool, type ToolDefinition } from "../../model/definition.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import { maxHoldSeconds } from "../../model/gate.ts";
import { Result } from "../../model/result.ts";
import type { CallContext, RunningCall } from "../../pipeline/call.ts";
import { viewOf } from "../../policy/view.ts";
import type { Registry } from "../../registry/registry.ts";
import { runResult } from "./answer.ts";
import type { Requests } from "./requests.ts";

/** The wait and the run have their own time limits. */
const common = { output: runResult, timeoutSeconds: 86_400 };

export function toolNameOf({ name }: AgentSettings): string {
  return `agent.${name}`;
}

export function agentTool(agent: AgentSettings, requests: Requests, registry: Registry): ToolDefinition {
  const purpose = agent.description ?? `Hand a task to the ${agent.name} agent, which has tools of its own.`;
  return sourceTool(
    {
      ...common,
      name: toolNameOf(agent),
      description: `${purpose} Say all that it needs in prompt. To follow up, pass the conversation_id that it gave.`,
      input: z.object({ prompt: z.string().trim().min(1), conversation_id: z.string().max(128).optional() }),
      // Some models fill in every field, with an empty string where they have nothing.
      run: ({ prompt, conversation_id: id }, ctx: CallContext) =>
        answer(ctx, (call) => requests.ask(call, agent, prompt, id || undefined)),
    },
    {
      role: "agent",
      get listing() {
        return { annotations: annotationsOf(agent, registry) };
      },
    },
  );
}

export function agentStatusTool(requests: Requests): ToolDefinition {
  return sourceTool(
    {
      ...common,
      name: "agent_status",
      description: "Get the answer of an agent's run that was running or APPROVAL_PENDING. cancel stops it.",
      input: z.object({
        run_id: z.string(),
        wait_s: z.number().min(0).max(maxHoldSeconds).optional(),
        cancel: z.boolean().optional(),
      }),
      run: ({ run_id: id, wait_s: seconds = 0, cancel }, ctx: CallContext) =>
        answer(ctx, async (call) => {
          const run = await requests.own(id, ctx.caller);
          if (!run) return Result.failure("NOT_FOUND", "This caller has no run with that id.");
          if (cancel) await requests.cancel(run);
          return requests.collect(run, call, seconds, run.row.approval_id);
        }),
    },
    { role: "status", accompanies: ({ traits }) => traits.role === "agent" },
  );
}

function answer({ running, log }: CallContext, look: (call: RunningCall) => Promise<Result>): Promise<Result> {
  // The policy hides this tool from the agent, but not from the tools that the agent calls.
  if (running.invocation.run) throw new ToolError("FORBIDDEN", "The agent cannot call itself.");
  return look(running).catch((err: unknown) => {
    if (isToolError(err)) throw err;
    log.error({ err }, "The agent's runs cannot be reached.");
    return Result.failure("UPSTREAM_ERROR", "The agent's runs cannot be reached. Try the same call again later.");
  });
}

/** Its tier is `read`, but a client must not take it for a read if any tool behind it writes, or may for some person. */
function annotationsOf({ tools, run }: AgentSettings, registry: Registry): JsonObject {
  const reached = viewOf(registry.catalogue, { tier: "admin", allowed: [], delegated: tools }).tools;
  return { readOnlyHint: !run && !reached.some(({ writes, traits }) => writes || traits.standsFor) };
}
