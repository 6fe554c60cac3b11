import { Hono } from "hono";
import { z } from "zod";
import { signedIn } from "../../../features/needs.ts";
import { type AdminEnv, bodyOf, jsonObject, senderOf } from "../../../features/routes.ts";
import { isUnrestricted, type Operator } from "../../../identity/directory.ts";
import { ToolError } from "../../../model/errors.ts";
import { outcomeRecord } from "../../../model/outcome-record.ts";
import { tiers } from "../../../model/principal.ts";
import type { Tool } from "../../../model/tool.ts";
import { type View, viewOf } from "../../../policy/view.ts";
import { isManaged, type ToolRecord, toolDetails, toolRecord } from "../../../registry/records.ts";
import type { AdminParts } from "../parts.ts";

const trial = z.strictObject({ arguments: jsonObject.default({}), tier: z.enum(tiers).optional() });

export interface ToolRow extends ToolRecord {
  /** A condition lets some calls past its gate. */
  conditional: boolean;
  /** Whether the operator can try it. Only one who can manage is shown the others. */
  in_reach: boolean;
}

export function toolRoutes({ registry, pipeline, directory, settings }: AdminParts): Hono<AdminEnv> {
  const everything = ({ catalogue }: Pick<View, "catalogue">): View => viewOf(catalogue, { tier: "admin" });
  const reachOf = async (operator: Operator): Promise<View> => {
    if (isUnrestricted(operator)) return everything(registry);
    const caller = directory.callerOfOperator(operator);
    await registry.load(caller.personId);
    return pipeline.view(caller, "dashboard");
  };
  const canManage = ({ can }: Operator): boolean => can.includes("manage");
  return new Hono<AdminEnv>()
    .get("/", signedIn, async (c) => {
      const view = await reachOf(c.var.operator);
      const { tools } = canManage(c.var.operator) ? view.catalogue : view;
      return c.json(tools.filter(isManaged).map((tool) => toolRow(tool, view)));
    })
    .get("/:name", signedIn, async (c) => {
      const [name, isManager] = [c.req.param("name"), canManage(c.var.operator)];
      const own = await reachOf(c.var.operator);
      const view = isManager ? everything(own) : own;
      const tool = view.catalogue.find(name);
      if (!tool || !(isManager || view.allows(tool))) throw new ToolError("NOT_FOUND", view.unknown(name));
      const details = toolDetails(tool);
      // A condition's text would tell a caller how to stay just under it, and `uses` names tools beyond their reach.
      return c.json(
        isManager
          ? details
          : { ...details, when: details.when.map(() => hiddenCondition), uses: undefined, rules: undefined },
      );
    })
    .post("/:name/call", signedIn, async (c) => {
      const { arguments: args, tier } = bodyOf(c, trial);
      if (tier && !isUnrestricted(c.var.operator))
        throw new ToolError("FORBIDDEN", "Your calls run with the rights of your roles. Leave out `tier`.");
      const caller = { ...directory.callerOfOperator(c.var.operator), ...(tier && { tier }) };
      const outcome = await pipeline.call(
        { tool: c.req.param("name"), args, caller, entry: "dashboard", sender: senderOf(c, settings()) },
        c.req.raw.signal,
      );
      return c.json(outcomeRecord(outcome));
    });
}

const hiddenCondition = "a condition that an operator has set";

function toolRow(tool: Tool, reach: View): ToolRow {
  return { ...toolRecord(tool), conditional: tool.when !== undefined, in_reach: reach.allows(tool) };
}
