import { decodeJwt, decodeProtectedHeader, exportJWK, generateKeyPair, SignJWT } from "jose";
import Provider, { errors } from "oidc-provider";
import { serveHttp } from "./gateway.ts";

const keys = await generateKeyPair("RS256", { extractable: true });
const tokenExchange = "urn:ietf:params:oauth:grant-type:token-exchange";

/**
 * A real OpenID Connect provider on loopback, which rotates refresh tokens and ends a grant when one is reused.
 * A test changes `state`: the accounts' claims, an outage, the claims and key of the next ID tokens, or the
 * answer to a token exchange.
 */
export async function startProvider(callbacks: string[], accounts: object, { canRefresh = true } = {}) {
  const state = {
    accounts,
    isDown: false,
    idToken: undefined,
    key: keys.privateKey,
    refreshes: 0,
    onRefresh: undefined,
    exchange: undefined,
  };
  let handle;
  const { url: issuer, server } = await serveHttp((request, response) =>
    state.isDown ? response.writeHead(503).end("Down for repair") : handle(request, response),
  );
  const signIn = { issuer, clientId: "toolkeep", clientSecret: "the-right-secret" };
  const provider = new Provider(issuer, {
    jwks: { keys: [await exportJWK(keys.privateKey)] },
    cookies: { keys: ["a key for this test"] },
    clients: [
      {
        client_id: signIn.clientId,
        client_secret: signIn.clientSecret,
        redirect_uris: callbacks,
        grant_types: ["authorization_code", tokenExchange, ...(canRefresh ? ["refresh_token"] : [])],
      },
    ],
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    pkce: { required: () => true },
    rotateRefreshToken: true,
    ttl: { AccessToken: 600, Grant: 86_400, IdToken: 600, Interaction: 600, RefreshToken: 86_400, Session: 86_400 },
    findAccount: (_ctx, sub) => accounts[sub] && { accountId: sub, claims: () => ({ sub, ...accounts[sub] }) },
  });
  const exchange = async (ctx) => {
    const subject = await provider.AccessToken.find(ctx.oidc.params.subject_token);
    if (!subject) throw new errors.InvalidGrant("The subject token is not known.");
    ctx.body = state.exchange?.(subject.accountId, { ...ctx.oidc.params });
    if (!ctx.body) throw new errors.InvalidTarget();
  };
  provider.registerGrantType(tokenExchange, exchange, ["subject_token", "subject_token_type", "audience"]);
  provider.use(async (ctx, next) => {
    await next();
    if (ctx.oidc?.params?.grant_type === "refresh_token") {
      state.refreshes++;
      await state.onRefresh?.();
    }
    const token = ctx.body?.id_token;
    if (!token || !state.idToken) return;
    const changed = new SignJWT({ ...decodeJwt(token), ...state.idToken });
    ctx.body.id_token = await changed.setProtectedHeader(decodeProtectedHeader(token)).sign(state.key);
  });
  handle = provider.callback();
  return { signIn, state, server };
}

/** Keeps cookies and follows redirects, as a browser would. */
export function newBrowser() {
  const cookies = new Map<string, string>();
  async function send(url: string, init = {}) {
    const headers = { cookie: [...cookies.values()].join("; "), ...init.headers };
    const response = await fetch(url, { ...init, redirect: "manual", headers });
    for (const [pair] of response.headers.getSetCookie().map((cookie) => cookie.split(";")))
      cookies.set(pair.split("=")[0], pair);
    const location = response.headers.get("location");
    const next = location && new URL(location, url).href;
    return { status: response.status, headers: response.headers, text: await response.text(), next };
  }

  /** Goes through the provider's pages as `login`, and returns the callback's URL unopened. With no login, it cancels. */
  async function callbackFrom(start: string, login?: string) {
    let [url, init] = [start, {}];
    for (let hop = 0; hop < 12; hop++) {
      if (new URL(url).pathname.endsWith("/auth/callback")) return url;
      const { text, next } = await send(url, init);
      const prompt = /name="prompt" value="(\w+)"/.exec(text)?.[1];
      if (next) [url, init] = [next, {}];
      else if (!prompt) throw new Error(`The sign-in stopped at ${url}: ${text}`);
      else if (login) init = { method: "POST", body: new URLSearchParams({ prompt, login, password: "any" }) };
      else url += "/abort";
    }
    throw new Error("The sign-in did not reach its callback.");
  }

  return {
    send,
    callbackFrom,
    signIn: async (url: string, login?: string) => send(await callbackFrom(`${url}/auth/sign-in`, login)),
    /** The dashboard's view of this browser, or nothing if it has no session. */
    async status(url: string) {
      const { status, text } = await send(`${url}/api/status`);
      return status === 401 ? undefined : JSON.parse(text);
    },
  };
}
