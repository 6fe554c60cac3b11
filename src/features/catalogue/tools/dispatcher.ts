import { z } from "zod";
import type { JsonObject } from "../../../lib/json.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { sourceTool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import { success, unwrap } from "../../../model/outcome.ts";
import { Result } from "../../../model/result.ts";
import { compileSchema } from "../../../model/schema/schema.ts";
import type { Tool } from "../../../model/tool.ts";
import type { CallContext, RunningCall } from "../../../pipeline/call.ts";
import type { View } from "../../../policy/view.ts";
import { resolveTool } from "../../../registry/resolve.ts";
import { summaryOf } from "../../../registry/summary.ts";
import type { ToolFinder } from "../find.ts";
import type { Group } from "../groups.ts";
import { readonlyMark } from "../hits.ts";
import { auditedWithout, relay, relaying } from "../relay.ts";
import { signatureOf } from "../signature.ts";
import { descriptionOf } from "./describe-tool.ts";
import { argumentsField, selectField } from "./fields.ts";

const input = z.strictObject({ action: z.string(), params: argumentsField, select: selectField });
const helpInput = compileSchema(z.strictObject({ action: z.string(), query: z.string() }).partial(), "input");
const helpRoom = 160;

/** The tool that stands for a group on the `grouped` surface. */
export function dispatcherFor(group: Group, finder: ToolFinder): Tool {
  const definition = sourceTool(
    {
      name: group.dispatcher,
      description: group.description ?? `The ${group.name} tools.`,
      input,
      ...relaying,
      run: ({ action, params = {}, select }, { running }: CallContext) =>
        auditedWithout(["params"], async () => {
          const { view } = running;
          if (action !== "help") return relay(running, toolFor(action, group, view).name, params, select);
          const request = unwrap(await helpInput.check(params)) as HelpRequest;
          return new Result(success(await help(group, request, running, finder)));
        }),
    },
    { role: "meta", relays: true },
  );
  return resolveTool(definition, { kind: "system", name: "toolkeep" }, {});
}

/** The actions of a group that are within a caller's reach. */
export function actionsIn({ actions }: Group, view: View): Map<string, Tool> {
  return new Map([...actions].filter(([, tool]) => view.allows(tool)));
}

/** An action may also be a member's whole name, in either spelling. */
function toolFor(action: string, group: Group, view: View): Tool {
  const named = view.catalogue.find(action);
  const tool = group.actions.get(action) ?? [...group.actions.values()].find((member) => member === named);
  if (tool) return tool;
  const hint = didYouMean(action, actionsIn(group, view).keys(), 3) || '. The action "help" lists them.';
  throw new ToolError("NOT_FOUND", `${group.dispatcher} has no action ${JSON.stringify(action.slice(0, 128))}${hint}`);
}

interface HelpRequest {
  action?: string;
  query?: string;
}

async function help(
  group: Group,
  { action, query }: HelpRequest,
  call: RunningCall,
  finder: ToolFinder,
): Promise<JsonObject> {
  const { view } = call;
  if (action) {
    const tool = toolFor(action, group, view);
    const refusal = view.refusal(tool);
    if (refusal) throw new ToolError("FORBIDDEN", refusal);
    return descriptionOf(tool);
  }
  const actionOf = new Map([...actionsIn(group, view)].map(([name, tool]) => [tool, name]));
  if (actionOf.size === 0) throw new ToolError("NOT_FOUND", view.unknown(group.dispatcher));
  const tools = query
    ? (await finder.find(call, query, 10, (tool) => actionOf.has(tool))).hits.map(({ tool }) => tool)
    : [...actionOf.keys()];
  const actions = tools.map((tool) => ({
    action: actionOf.get(tool),
    description: summaryOf(tool.description),
    signature: signatureOf(tool, { room: helpRoom }),
    ...readonlyMark(tool, view.catalogue),
  }));
  return { group: group.name, actions };
}
