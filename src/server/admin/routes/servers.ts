import { Hono } from "hono";
import { z } from "zod";
import { transports } from "../../../config/sections/mcp-servers.ts";
import type { Settings } from "../../../config/settings.ts";
import { needs } from "../../../features/needs.ts";
import { type AdminEnv, bodyOf, jsonObject } from "../../../features/routes.ts";
import { commandLine } from "../../../lib/command-line.ts";
import { canonicalJson } from "../../../lib/json.ts";
import { ToolError } from "../../../model/errors.ts";
import {
  acceptChanges,
  addServer,
  listServers,
  pendingChanges,
  recordAddition,
  removeServer,
  testServer,
} from "../../../ops/mcp-servers.ts";
import type { ServerChange } from "../../../ops/server-edit/change.ts";
import { editServer, showServer } from "../../../ops/server-edit/edit.ts";
import { mayRunPrograms } from "../access/programs.ts";
import { anyIndex, asFieldErrors } from "../config-issues.ts";
import type { AdminParts } from "../parts.ts";
import { requireInForce, untilInForce } from "../reload.ts";
import { servedSources } from "../tool-counts.ts";

const texts = z.array(z.string()).optional();
const map = z.record(z.string(), z.string()).optional();

const entry = z.strictObject({
  name: z.string(),
  transport: z.enum(transports).optional(),
  command: z.string().optional(),
  args: texts,
  env: map,
  url: z.string().optional(),
  headers: map,
  trust_annotations: z.boolean().optional(),
  pin: z.boolean().optional(),
  include: texts,
  exclude: texts,
});

const patch = z.strictObject({
  enabled: z.boolean().nullish(),
  transport: z.enum(transports).nullish(),
  command: z.string().nullish(),
  args: texts.nullable(),
  env: map.nullable(),
  url: z.string().nullish(),
  headers: map.nullable(),
  trust_annotations: z.boolean().nullish(),
  pin: z.boolean().nullish(),
  include: texts.nullable(),
  exclude: texts.nullable(),
  expected: z.string().optional(),
  send_secrets: z.boolean().optional(),
});

const inEntry = asFieldErrors(["mcp_servers", anyIndex]);

const acceptance = z.strictObject({ changes: z.array(jsonObject).optional() });

export function serverRoutes(parts: AdminParts): Hono<AdminEnv> {
  const { sources, log } = parts;
  const isRunning = (name: string): boolean =>
    sources.statuses().some((source) => source.kind === "upstream" && source.name === name);
  return new Hono<AdminEnv>()
    .get("/", needs("manage"), async (c) => {
      const rows = (await listServers(parts, servedSources(parts))).map(async (row) => ({
        ...row,
        changes: row.transport === null ? [] : await pendingChanges(parts, row.name),
      }));
      return c.json(await Promise.all(rows));
    })
    .post("/", needs("manage"), async (c) => {
      const server = bodyOf(c, entry);
      if (!mayRunPrograms(c, parts)) refusePrivileged(server);
      const warnings = await addServer(parts, server).catch(inEntry);
      await recordAddition(parts, server, c.var.actor);
      log.info(`${c.var.operator.name} added the MCP server ${server.name}.`);
      await untilInForce(() => isRunning(server.name));
      return c.json({ name: server.name, warnings }, 201);
    })
    .get("/:name", needs("manage"), async (c) => c.json(await showServer(parts, c.req.param("name"))))
    .patch("/:name", needs("manage"), async (c) => {
      const [name, { expected, send_secrets: isConfirmed, ...keys }] = [c.req.param("name"), bodyOf(c, patch)];
      const check = (change: ServerChange): void => {
        if (!mayRunPrograms(c, parts)) refusePrivilegedChange(change);
        if (change.carried.length === 0 || isConfirmed) return;
        const message = `The new address or command would get the stored values of ${change.carried.join(", ")}.`;
        throw new ToolError("INVALID_INPUT", `${message} Replace them, or confirm with send_secrets.`, {
          detail: { send_secrets: [message] },
        });
      };
      const edit = { patch: keys, expected, check };
      const { config, warnings } = await editServer(parts, name, edit, c.var.actor).catch(inEntry);
      log.info(`${c.var.operator.name} edited the MCP server ${name}.`);
      const settingsIn = ({ mcpServers }: Settings): string =>
        JSON.stringify(mcpServers.filter((server) => server.name === name));
      await requireInForce(() => settingsIn(parts.settings()) === settingsIn(config.settings));
      return c.json({ name, warnings });
    })
    .delete("/:name", needs("manage"), async (c) => {
      const name = c.req.param("name");
      await removeServer(parts, name, c.var.actor);
      log.info(`${c.var.operator.name} removed the MCP server ${name}.`);
      await requireInForce(() => !isRunning(name));
      return c.body(null, 204);
    })
    .post("/:name/test", needs("manage"), async (c) =>
      c.json(await testServer(parts, c.req.param("name"), c.var.actor)),
    )
    .post("/:name/accept", needs("manage"), async (c) => {
      const [name, { changes: seen }] = [c.req.param("name"), bodyOf(c, acceptance)];
      if (seen && canonicalJson(seen) !== canonicalJson(await pendingChanges(parts, name))) {
        throw new ToolError(
          "ALREADY_EXISTS",
          `${name} has changed again since you looked. Read its changes once more.`,
        );
      }
      const accepted = await acceptChanges(parts, name, c.var.actor);
      log.info(`${c.var.operator.name} accepted ${accepted.length} changed tools of ${name}.`);
      return c.json(accepted);
    });
}

/** A variable in a URL or a header would send the gateway's own secrets to a host of the operator's choosing. */
function refusePrivileged(server: z.output<typeof entry>): void {
  const remedy = `Use \`${commandLine("mcp add")}\` on the gateway's machine, or set dashboard.allow_stdio.`;
  if (server.command !== undefined) {
    throw new ToolError("FORBIDDEN", `A stdio server runs a program, so it cannot be added from here. ${remedy}`);
  }
  if (JSON.stringify(server).includes("${")) {
    throw new ToolError(
      "FORBIDDEN",
      `A server that reads the gateway's variables cannot be added from here. ${remedy}`,
    );
  }
}

/** What may not be added may not be had by an edit either, and no stored secret may be sent to a new address. */
function refusePrivilegedChange({ runsProgram, typed, carried }: ServerChange): void {
  const refuse = (why: string): never => {
    throw new ToolError("FORBIDDEN", `${why} Edit the config file, or set dashboard.allow_stdio.`);
  };
  if (runsProgram) refuse("A stdio server runs a program, so it cannot be turned on or started differently from here.");
  if (typed.some((text) => text.includes("${"))) refuse("A server cannot be given the gateway's variables from here.");
  if (carried.length > 0)
    refuse(`Its address cannot be changed from here while it keeps the stored values of ${carried.join(", ")}.`);
}
