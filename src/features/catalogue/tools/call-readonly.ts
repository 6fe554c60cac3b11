import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import type { Tool } from "../../../model/tool.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { readOnlyRefusal } from "../../../policy/read-only.ts";
import type { Catalogue } from "../../../registry/catalogue.ts";
import { isFoldable } from "../groups.ts";
import { auditedWithout, relay, relaying } from "../relay.ts";
import type { Dispatcher } from "../surface.ts";
import { callInput } from "./fields.ts";

/** `call_tool` for clients that hold back what is annotated as a write. The policy refuses every write below it. */
export function callReadonlyTool(dispatchersOf: (catalogue: Catalogue) => readonly Dispatcher[]): ToolDefinition {
  /** The listed tool through which a refused call can be made. */
  function wayIn(tool: Tool, catalogue: Catalogue): string {
    if (!isFoldable(tool)) return `${tool.portableName} itself`;
    const dispatcher = dispatchersOf(catalogue).find(({ group }) => [...group.actions.values()].includes(tool));
    return dispatcher?.tool.name ?? "call_tool";
  }

  return sourceTool(
    {
      name: "call_readonly",
      description: "call_tool for readonly tools.",
      input: callInput,
      ...relaying,
      run: ({ name, arguments: args, select }, { running }: CallContext) =>
        auditedWithout(["arguments"], async () => {
          const result = await relay(running, name, args, select);
          const { outcome } = result;
          const { catalogue } = running.view;
          const tool = catalogue.find(name);
          if (outcome.ok || !tool || !outcome.error.message.includes(readOnlyRefusal)) return result;
          const message = `${outcome.error.message} Use ${wayIn(tool, catalogue)}.`;
          return result.withOutcome({ ok: false, error: { ...outcome.error, message } });
        }),
    },
    { role: "meta", relays: true, onlyReads: true },
  );
}
