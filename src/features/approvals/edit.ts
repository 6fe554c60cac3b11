import { messageOf } from "../../lib/errors.ts";
import { canonicalJson, isJsonObject, type JsonObject } from "../../lib/json.ts";
import { redactedMarker, type Secrets } from "../../lib/secrets.ts";
import type { Decision, Gate, UnknownDestination } from "../../model/decision.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import { unwrap } from "../../model/outcome.ts";
import { compileSchema } from "../../model/schema/schema.ts";
import type { Approval } from "./approval.ts";
import { requestedTool } from "./fingerprint.ts";
import { type PolicyParts, redecide } from "./redecide.ts";
import type { Voter } from "./voter.ts";

/** A process that has the config's tools has the whole of `PolicyParts`. */
export type EditParts = { readonly secrets: Secrets } & (PolicyParts | { readonly pipeline?: undefined });

/** An approver's new arguments, once they are checked. */
export interface Edit {
  /** Absent when they are the ones that were sent. */
  readonly args?: JsonObject;
  readonly gates: readonly Gate[];
  readonly destinations: readonly UnknownDestination[];
}

/**
 * Checks an edit, and gives it the gates that the policy asks for it. Returns `undefined` if it changes nothing. Throws
 * `INVALID_INPUT` if the tool refuses it, and `FORBIDDEN` if the policy does.
 */
export async function checkEdit(
  parts: EditParts,
  approval: Approval,
  gates: readonly Gate[],
  edited: unknown,
  editor: Voter,
): Promise<Edit | undefined> {
  const { schema, args: sent } = approval.call;
  if (!isJsonObject(edited)) throw new ToolError("INVALID_INPUT", "The edited arguments must be an object.");
  const json = canonicalJson(edited);
  if (json.includes(redactedMarker) && !JSON.stringify(sent).includes(redactedMarker)) {
    const message = `The edited arguments hold "${redactedMarker}", which only stands in for a value.`;
    throw new ToolError("INVALID_INPUT", message);
  }
  if (json === canonicalJson(approval.decision.args ?? sent)) return undefined;
  const args =
    json === canonicalJson(sent)
      ? undefined
      : (unwrap(await compileSchema(schema, "input").check(edited, { isStrict: true })) as JsonObject);
  const decision = await decisionOn(parts, approval, args ?? sent);
  if (decision?.effect === "deny") {
    const message = `The policy denies the edited call, so the request is as it was. ${decision.message}`;
    throw new ToolError("FORBIDDEN", message, { rule: decision.rule });
  }
  if (decision) return { args, gates: decision.gates ?? [], destinations: decision.destinations ?? [] };
  const destinations = (approval.call.destinations ?? []).filter(({ value }) =>
    json.includes(JSON.stringify(value).slice(1, -1)),
  );
  // The server that has the tool asks the rules before the run, but takes the other gates as met.
  if (editor.canApprove) return { args, gates, destinations };
  throw new ToolError("FORBIDDEN", `This server lacks ${approval.row.tool}, so an edit needs a role that can approve.`);
}

/** Returns `undefined` if this process lacks the tool. */
async function decisionOn(parts: EditParts, { row, call }: Approval, args: JsonObject): Promise<Decision | undefined> {
  if (!parts.pipeline) return undefined;
  const tool = await requestedTool(row, parts.registry, parts.settings().name);
  try {
    return tool && (await redecide(parts, call, tool, args));
  } catch (error) {
    throw isToolError(error) ? error : new ToolError("INVALID_INPUT", parts.secrets.scrub(messageOf(error)));
  }
}
