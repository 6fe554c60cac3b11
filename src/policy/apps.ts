import { isForModels } from "../model/app.ts";
import type { Decision } from "../model/decision.ts";
import type { Invocation } from "../model/invocation.ts";

export const appOnlyRefusal = "is for its server's app, and a model cannot call it.";

/** Keeps models from the tools that are only for an MCP App, and apps from the tools that are not for one. */
export function appDenial({
  tool,
  entry,
  isForModel,
  isPreview,
  parent,
  run,
  approval,
}: Invocation): Decision | undefined {
  if (isForModel || run || parent?.tool.traits.relays)
    return isForModels(tool) ? undefined : deny(`${tool.name} ${appOnlyRefusal}`);
  // Over MCP, only a call by a name that no model is listed has a result that is not for one.
  const isByApp = entry === "mcp" && !parent && !approval && !isPreview;
  if (!isByApp || tool.traits.app?.isForApps) return undefined;
  return deny(`${tool.name} is not listed to this client under that name, and an app may not call it.`);
}

function deny(message: string): Decision {
  return { effect: "deny", rules: ["app_visibility"], message };
}
