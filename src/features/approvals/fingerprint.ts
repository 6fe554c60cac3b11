import { createHash } from "node:crypto";
import { canonicalJson } from "../../lib/json.ts";
import type { Tool } from "../../model/tool.ts";
import type { Registry } from "../../registry/registry.ts";

/**
 * Identifies what was approved: the tool's definition, its target and the gateway's name.
 * Overrides are left out, so changing one invalidates no request. `Deployment` covers the handler's code.
 */
export function fingerprintOf({ name, definition, input, traits, origin }: Tool, gatewayName: string): string {
  const parts = [
    gatewayName,
    origin.kind,
    name,
    definition.description,
    input.original,
    definition.uses,
    traits.target,
    traits.route,
  ];
  return createHash("sha256").update(canonicalJson(parts)).digest("hex");
}

type Request = { tool: string; fingerprint: string; person_id: string | null };

/** The tool that a stored request was made for, if this gateway has it for the requester. */
export async function requestedTool(
  request: Request,
  registry: Registry,
  gatewayName: string,
): Promise<Tool | undefined> {
  await registry.load(request.person_id, request.tool);
  const tool = registry.catalogueFor(request.person_id).find(request.tool);
  return tool && fingerprintOf(tool, gatewayName) === request.fingerprint ? tool : undefined;
}

/** The same, or for a requester who has since lost their account at the tool's server, a stand-in that fails for that. */
export async function toolToRun(request: Request, registry: Registry, gatewayName: string): Promise<Tool | undefined> {
  const { tool: name, person_id: personId } = request;
  const tool = await requestedTool(request, registry, gatewayName);
  const standIn = tool ? undefined : registry.catalogue.standInFor(name);
  if (!standIn || !personId || (await standIn.origin.personal?.isConnected(personId))) return tool;
  return { ...standIn, name, definition: { ...standIn.definition, redact: ["*"] } };
}
