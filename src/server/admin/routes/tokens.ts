import { type Context, Hono } from "hono";
import { z } from "zod";
import { listedTokens } from "../../../features/catalogue/tokens.ts";
import { limitedTo, needs, signedIn } from "../../../features/needs.ts";
import { type AdminEnv, bodyOf } from "../../../features/routes.ts";
import type { Operator } from "../../../identity/directory.ts";
import { ToolError } from "../../../model/errors.ts";
import { tiers } from "../../../model/principal.ts";
import { type Ability, abilities, abilitiesOf } from "../../../model/roles.ts";
import { type ClientConfig, type ClientName, clientConfig, clients } from "../../../ops/clients.ts";
import { isManaged } from "../../../registry/records.ts";
import { requireOwnAbilities } from "../access/delegation.ts";
import { allowListWarnings } from "../allow-list.ts";
import type { AdminParts } from "../parts.ts";
import { mcpUrlOf } from "./status.ts";

export interface CreatedToken {
  id: string;
  token: string;
  /** What to paste into each client. Empty for an operator's token. */
  clients: (ClientConfig & { client: ClientName })[];
  /** One for each entry of its allow-list that matches no tool. */
  warnings: string[];
}

export interface TokenView {
  /** The dotted names of the tools that it can call. */
  reachable: string[];
  /** What `tools/list` shows it, meta-tools too. */
  listed: string[];
  /** Roughly what that list costs a model. */
  listed_tokens: number;
  warnings: string[];
}

/** What a person may say of a token of their own. */
export const callerToken = z.strictObject({
  name: z.string(),
  tier: z.enum(tiers).optional(),
  tools: z.array(z.string().min(1)).min(1, "must name a tool").optional(),
  roles: z.array(z.string()).optional(),
  expires_in_s: z
    .number()
    .positive()
    .max(100 * 365 * 86_400)
    .optional(),
});

const newToken = callerToken
  .extend({ operator: z.boolean().optional(), owner: z.string().optional() })
  .refine(({ tier, roles, owner, operator }) => operator || tier || roles?.length || owner, {
    path: ["tier"],
    error: "is required, unless operator is true, or roles or an owner are given",
  })
  .refine(({ tier, tools, operator }) => !operator || !(tier || tools), {
    path: ["operator"],
    error: "takes no tier and no tools",
  });

const rotation = z.strictObject({ grace_s: z.number().optional() });

/** Claude Desktop takes only servers that it starts. */
const httpClients = clients.filter((client) => client !== "claude-desktop");

export function tokenRoutes(parts: AdminParts): Hono<AdminEnv> {
  const { tokens, directory, settings, pipeline, registry } = parts;

  /** What an operator's token with these roles and this owner, an email or an id, would let `maker` do. */
  function abilitiesGiven(maker: Operator, roles: readonly string[] | undefined, owner: string | undefined): Ability[] {
    const isOwn = owner !== undefined && [maker.person?.id, maker.person?.email].includes(owner.trim().toLowerCase());
    // Without roles it follows its owner's, and another person may gain any ability later.
    if (!roles?.length)
      return isOwn && maker.person ? abilitiesOf(directory.rolesOf(maker.person), settings().roles) : [...abilities];
    const given = abilitiesOf(roles, settings().roles);
    // It reads its owner's calls and requests.
    return owner === undefined || isOwn ? given : [...new Set<Ability>([...given, "audit"])];
  }

  return new Hono<AdminEnv>()
    .get("/", signedIn, async (c) => c.json(await tokens.list(limitedTo(c.var.operator, "manage"))))
    .post("/", needs("manage"), async (c) => {
      const { expires_in_s: seconds, ...asked } = bodyOf(c, newToken);
      if (asked.operator)
        requireOwnAbilities(c.var.operator, abilitiesGiven(c.var.operator, asked.roles, asked.owner), "That token");
      const created = await tokens.create({ ...asked, expiresAt: expiryIn(seconds) }, c.var.actor);
      return c.json<CreatedToken>(
        asked.operator ? { ...created, clients: [], warnings: [] } : await createdToken(c, parts, created),
        201,
      );
    })
    .delete("/:id", needs("manage"), async (c) => {
      await tokens.revoke(c.req.param("id"), c.var.actor);
      return c.body(null, 204);
    })
    .post("/:id/rotate", needs("manage"), async (c) => {
      const { grace_s: graceSeconds } = bodyOf(c, rotation);
      const token = await tokens.find(c.req.param("id"));
      if (!token) throw new ToolError("NOT_FOUND", "No active token has that id.");
      if (token.kind === "operator")
        requireOwnAbilities(
          c.var.operator,
          abilitiesGiven(c.var.operator, token.roles ?? [], token.owner_id ?? undefined),
          "That token",
        );
      return c.json(await tokens.rotate(token.id, { graceSeconds }, c.var.actor));
    })
    .get("/:id/view", signedIn, async (c) => {
      const token = await tokens.find(c.req.param("id"));
      const ownerId = limitedTo(c.var.operator, "manage");
      const caller = token && (!ownerId || token.owner_id === ownerId) && (await directory.callerOfToken(token));
      if (!caller) throw new ToolError("NOT_FOUND", "No active caller's token has that id.");
      // What a server lists to a person is shown to that person alone.
      const isOwn = caller.personId === directory.callerOfOperator(c.var.operator).personId;
      if (isOwn) await registry.load(caller.personId);
      const view = pipeline.view(isOwn ? caller : { ...caller, personId: undefined }, "mcp");
      const { tools: listed } = pipeline.listing(view);
      return c.json<TokenView>({
        reachable: view.tools.filter(isManaged).map(({ name }) => name),
        listed: listed.map(({ name }) => name),
        listed_tokens: listed.reduce((sum, tool) => sum + listedTokens(tool), 0),
        warnings: await allowListWarnings(parts, token),
      });
    });
}

/** A new caller's token, with what to paste into each client. */
export async function createdToken(
  c: Context,
  parts: AdminParts,
  { id, token }: { id: string; token: string },
): Promise<CreatedToken> {
  const settings = parts.settings();
  const connection = { url: mcpUrlOf(c, settings), token };
  return {
    id,
    token,
    clients: httpClients.map((client) => ({ client, ...clientConfig(client, settings.name, connection) })),
    warnings: await allowListWarnings(parts, await parts.tokens.find(id)),
  };
}

export function expiryIn(seconds: number | undefined): Date | undefined {
  return seconds === undefined ? undefined : new Date(Date.now() + seconds * 1000);
}
