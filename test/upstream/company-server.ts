import { createHash, randomUUID } from "node:crypto";
import { json, text } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer as OldServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { serveHttp } from "../support/gateway.ts";
import { sessionListener } from "./support.ts";

const answer = (response, body, status = 200) =>
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

/** An authorization server that signs in whoever the `x-user` header names, checks PKCE and rotates refresh tokens. */
export async function authorizationServer(metadata = {}) {
  const state = {
    metadata,
    expiresIn: 3600,
    /** Whose each valid access token is. */
    owners: new Map<string, string>(),
    refreshTokens: new Map<string, string>(),
    clients: new Map(),
    registrations: 0,
    fetchesDocuments: true,
    /** The form of each request for a token. */
    grants: [],
    issue(user: string) {
      const [access_token, refresh_token] = [`at-${randomUUID()}`, `rt-${randomUUID()}`];
      state.owners.set(access_token, user);
      state.refreshTokens.set(refresh_token, user);
      return { token_type: "Bearer", access_token, refresh_token, expires_in: state.expiresIn };
    },
    expire(user: string) {
      for (const [token, owner] of state.owners) if (owner === user) state.owners.delete(token);
    },
  };
  const codes = new Map();
  const withoutPort = (uri) => Object.assign(new URL(uri), { port: "" }).href;

  async function clientOf(id: string) {
    if (!id.startsWith("http://127.0.0.1:") || !state.fetchesDocuments) return state.clients.get(id);
    const document = await (await fetch(id)).json();
    return document.client_id === id ? document : undefined;
  }

  function userOf(form) {
    if (form.grant_type === "refresh_token") {
      const user = state.refreshTokens.get(form.refresh_token);
      state.refreshTokens.delete(form.refresh_token);
      return user;
    }
    const code = codes.get(form.code);
    return code?.challenge === createHash("sha256").update(form.code_verifier).digest("base64url") && code.user;
  }

  const { url } = await serveHttp(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, url);
    if (pathname === "/register") {
      const client = { ...(await json(request)), client_id: `registered-${++state.registrations}` };
      state.clients.set(client.client_id, client);
      return answer(response, client, 201);
    }
    if (pathname === "/authorize") {
      const [back, code, user] = [query.get("redirect_uri"), randomUUID(), request.headers["x-user"]];
      const client = await clientOf(query.get("client_id"));
      if (!client?.redirect_uris.map(withoutPort).includes(withoutPort(back))) return response.writeHead(400).end();
      codes.set(code, { user, challenge: query.get("code_challenge") });
      const result = new URLSearchParams({
        state: query.get("state"),
        ...(user ? { code } : { error: "login_required" }),
      });
      return response.writeHead(302, { location: `${back}?${result}` }).end();
    }
    if (pathname === "/token") {
      const form = Object.fromEntries(new URLSearchParams(await text(request)));
      state.grants.push(form);
      const user = userOf(form);
      return user ? answer(response, state.issue(user)) : answer(response, { error: "invalid_grant" }, 400);
    }
    answer(response, {
      issuer: url,
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
      registration_endpoint: `${url}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      ...state.metadata,
    });
  });
  return Object.assign(state, { url });
}

/**
 * A service behind `issuer`, with a 2025 MCP server at /2025, a 2026 one at /2026 and a REST API at /whoami. Each has
 * `whoami`, which takes a note. `notes` has each note with the user that it came from, and `trespasses` each use of a
 * session by a user who did not open it.
 */
export async function companyServer(issuer) {
  const state = { issuer, resource: undefined, notes: [], trespasses: [], sessionOwners: new Map(), ended: [] };
  const userOf = (authorization) => state.issuer.owners.get(authorization?.replace("Bearer ", ""));
  const whoami = (who, note) => {
    state.notes.push({ who, note });
    return { who, note };
  };
  const result = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
  const note = z.string().optional();

  const legacy = sessionListener(() => {
    const server = new OldServer({ name: "company", version: "1" });
    server.registerTool("whoami", { inputSchema: { note } }, (args, { requestInfo }) =>
      result(whoami(requestInfo.headers["x-who"], args.note)),
    );
    return server;
  });
  const modern = toNodeHandler(
    createMcpHandler(({ requestInfo }) => {
      const who = requestInfo.headers.get("x-who");
      const server = new McpServer({ name: "company", version: "1" });
      server.registerTool("whoami", { inputSchema: z.object({ note }) }, (args) => result(whoami(who, args.note)));
      server.registerTool(`only_${who}`, {}, () => result({ who }));
      return server;
    }),
  );

  const { url } = await serveHttp((request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    if (pathname === "/about")
      return answer(response, { resource: state.resource ?? url, authorization_servers: [state.issuer.url] });
    const who = userOf(request.headers.authorization);
    if (!who)
      return response
        .writeHead(401, { "www-authenticate": `Bearer resource_metadata="${url}/about", scope="notes"` })
        .end();
    if (pathname === "/whoami") return answer(response, whoami(who, searchParams.get("note")));
    request.headers["x-who"] = who;
    request.rawHeaders.push("x-who", who);
    if (pathname === "/2026") return modern(request, response);
    const session = request.headers["mcp-session-id"];
    if (session && !state.sessionOwners.has(session)) state.sessionOwners.set(session, who);
    if (session && state.sessionOwners.get(session) !== who) state.trespasses.push({ session, who });
    if (request.method === "DELETE") state.ended.push(who);
    return legacy.listener(request, response);
  });
  return Object.assign(state, { url, sessions: legacy.sessions });
}
