import { createHash, randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { serveHttp } from "../support/gateway.ts";

const operation = (operationId, more = {}) => ({ operationId, responses: { 200: { description: "ok" } }, ...more });
const note = [{ name: "note", in: "query", schema: { type: "string" } }];

export const trackerDocument = (url?: string) => ({
  openapi: "3.0.0",
  info: { title: "Tracker", version: "1" },
  servers: url ? [{ url }] : [],
  paths: {
    "/user": { get: operation("whoami") },
    "/echo": { get: operation("echo", { parameters: note }) },
    "/moved": { get: operation("moved") },
    "/issues": { post: operation("open"), delete: operation("purge", { parameters: note }) },
  },
});

/**
 * A REST API with its own OAuth server. It rotates refresh tokens, and ends a grant when a spent one is offered.
 * A test sets `state`: who is logged in at it, how long tokens last, and hooks that delay or replace an answer.
 */
export async function startTracker() {
  const state = {
    login: "ann",
    expiresIn: 3600,
    canRefresh: true,
    movedTo: "",
    refreshes: 0,
    reuses: 0,
    onToken: undefined,
    /** Access tokens and keys, each with its user. */
    users: new Map<string, string>(),
    requests: [],
    writes: [],
    revoked: [],
  };
  const codes = new Map();
  const refreshTokens = new Map();
  const secret = (prefix) => `${prefix}_${randomBytes(16).toString("hex")}`;

  function issue(grant) {
    const [access_token, refresh_token] = [secret("at"), state.canRefresh ? secret("rt") : undefined];
    state.users.set(access_token, grant.user);
    refreshTokens.set(refresh_token, grant);
    grant.current = refresh_token;
    return [200, { access_token, refresh_token, token_type: "Bearer", expires_in: state.expiresIn }];
  }

  function token(form) {
    if (form.get("client_secret") !== "the-client-secret") return [401, { error: "invalid_client" }];
    if (form.get("grant_type") === "authorization_code") {
      const asked = codes.get(form.get("code"));
      codes.delete(form.get("code"));
      const challenge = createHash("sha256").update(form.get("code_verifier")).digest("base64url");
      const isRight = asked?.code_challenge === challenge && asked.redirect_uri === form.get("redirect_uri");
      return isRight ? issue({ user: asked.user }) : [400, { error: "invalid_grant" }];
    }
    const grant = refreshTokens.get(form.get("refresh_token"));
    state.refreshes++;
    if (grant?.current === form.get("refresh_token")) return issue(grant);
    if (grant?.current) state.reuses++;
    if (grant) grant.current = undefined;
    return [400, { error: "invalid_grant", error_description: `${form.get("refresh_token")} is spent` }];
  }

  const { url, server } = await serveHttp(async (request, response) => {
    const { pathname, searchParams, search } = new URL(request.url, "http://tracker.invalid");
    const form = new URLSearchParams(await text(request));
    const answer = (status, body, type = "application/json") =>
      response.writeHead(status, { "content-type": type }).end(typeof body === "string" ? body : JSON.stringify(body));
    if (pathname === "/openapi.json") return answer(200, trackerDocument());
    if (pathname === "/authorize") {
      const [code, asked] = [secret("code"), Object.fromEntries(searchParams)];
      codes.set(code, { ...asked, user: state.login });
      const query = new URLSearchParams({ code, state: asked.state, iss: url });
      return response.writeHead(302, { location: `${asked.redirect_uri}?${query}` }).end();
    }
    if (pathname === "/token") return answer(...(await (state.onToken ?? ((grant) => grant()))(() => token(form))));
    if (pathname === "/revoke") return answer(200, state.revoked.push(form.get("token_type_hint")) && "");
    const { authorization = "" } = request.headers;
    state.requests.push({ url: request.url, headers: request.headers });
    const sent = searchParams.get("key") ?? authorization.split(" ")[1];
    const user = state.users.get(sent);
    if (!user) return answer(401, { message: `${sent} is not known` });
    if (pathname === "/moved") return response.writeHead(302, { location: `${state.movedTo}/user${search}` }).end();
    if (request.method !== "GET") state.writes.push([request.method, user]);
    return answer(200, { user, ...(pathname === "/echo" && { sent, note: searchParams.get("note") }) });
  });

  const api = { name: "tracker", spec: `${url}/openapi.json` };
  const oauth = {
    authorizeUrl: `${url}/authorize`,
    tokenUrl: `${url}/token`,
    revokeUrl: `${url}/revoke`,
    clientId: "toolkeep",
    clientSecret: "the-client-secret",
  };
  return Object.assign(state, {
    url,
    server,
    withOAuth: (more = {}) => ({ ...api, perUser: { oauth: { ...oauth, ...more } } }),
    withFields: (more = {}) => ({
      ...api,
      perUser: { fields: { token: { label: "Access <token>" } } },
      headers: { Authorization: "token ${user.token}" },
      ...more,
    }),
    /** Makes a key for a user, as they would in the tracker's settings. */
    keyOf(user, key = secret("key")) {
      state.users.set(key, user);
      return key;
    },
    /** Ends every refresh token, as a user who withdraws the app's access does. */
    endGrants: () => refreshTokens.clear(),
  });
}
