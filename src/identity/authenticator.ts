import type { Settings } from "../config/settings.ts";
import { publicCommandLine } from "../lib/command-line.ts";
import type { Log } from "../lib/log.ts";
import type { RequestInfo } from "../model/context.ts";
import type { MaybePromise } from "../model/definition.ts";
import { type CallerInput, type Principal, toCaller } from "../model/principal.ts";
import type { Store } from "../store/store.ts";
import type { Directory } from "./directory.ts";
import { accessTokenPrefix, OAuthGrants } from "./oauth/grants.ts";
import { challenge, resourceOf } from "./oauth/resource.ts";
import { issuerOf } from "./oauth/server-metadata.ts";
import type { JwtVerifier } from "./oauth/verifier.ts";
import { networkOf } from "./peer-address.ts";
import { type Tokens, tokenPrefix } from "./tokens.ts";

/** Recognises an app's own users. The request has no body. Give nothing for a request that is not one of theirs. */
export type Authenticate = (request: Request) => MaybePromise<CallerInput | null | undefined>;

/** An HTTP request as authentication needs it. `info` is called only when the whole of it is wanted. */
export interface IncomingRequest {
  readonly authorization: string | undefined;
  /** The peer's address, by which anonymous callers are told apart. */
  readonly address: string;
  info(): RequestInfo;
}

/** How to answer a request that has no caller. 503 means that its credential could not be checked. */
export interface AuthFailure {
  caller?: undefined;
  refusal: string;
  status: 401 | 403 | 503;
  headers: Record<string, string>;
}

export type AuthResult = { caller: Principal; refusal?: undefined } | AuthFailure;

interface AuthenticatorParts {
  readonly settings: () => Settings;
  readonly log: Log;
  readonly store: Store;
  readonly tokens: Tokens;
  readonly directory: Directory;
}

/** A credential is checked again after this long, so revoking a token takes effect within a second in every process. */
const trustMs = 500;

/** Decides who sent an HTTP request to the MCP endpoint. */
export class Authenticator {
  readonly #tokens: Tokens;
  readonly #grants: OAuthGrants;
  readonly #directory: Directory;
  readonly #settings: () => Settings;
  readonly #log: Log;
  readonly #authenticate: Authenticate | undefined;
  /** By `Authorization` header. Wrong tokens are not kept, so strangers cannot fill it. */
  readonly #known = new Map<string, { admission: MaybePromise<AuthResult>; until: number; settings: Settings }>();
  readonly #verifiers = new WeakMap<Settings, Promise<JwtVerifier>>();
  #sweptAt = 0;
  #warnedAt = Number.NEGATIVE_INFINITY;

  constructor({ settings, log, store, tokens, directory }: AuthenticatorParts, authenticate?: Authenticate) {
    this.#directory = directory;
    this.#tokens = tokens;
    this.#grants = new OAuthGrants(store);
    this.#settings = settings;
    this.#log = log;
    this.#authenticate = authenticate;
  }

  /** Answers without a promise for a token seen lately. Rejects only when `authenticate` does. */
  admit(arrival: IncomingRequest): MaybePromise<AuthResult> {
    const { authorization: header } = arrival;
    if (header === undefined) return this.#admitOther(arrival);
    const known = this.#known.get(header);
    // A changed config may have changed the roles.
    if (known && known.until > performance.now() && known.settings === this.#settings()) return known.admission;
    const token = bearerOf(header);
    if (token?.startsWith(tokenPrefix)) return this.#remember(header, this.#checkToken(token));
    if (token?.startsWith(accessTokenPrefix) && issuerOf(this.#settings()))
      return this.#remember(header, this.#checkAccessToken(token));
    const verifying = token === undefined ? undefined : this.#verifier();
    if (token === undefined || !verifying) return this.#admitOther(arrival);
    return verifying.then((verifier) => {
      const problem = verifier.mismatch(token);
      return problem
        ? this.#admitOther(arrival, refusalOf(problem))
        : this.#remember(header, this.#checkJwt(token, verifier));
    });
  }

  async #checkToken(token: string): Promise<Checked> {
    const record = await this.#tokens.verify(token);
    if (record?.kind === "operator")
      return this.#wrong("An operator's token opens the dashboard, not MCP. Use a caller's token.");
    const caller = record && (await this.#directory.callerOfToken(record));
    if (!caller) return this.#wrong();
    return { caller, expiresAt: record.expires_at ? Date.parse(record.expires_at) : undefined };
  }

  async #checkAccessToken(token: string): Promise<Checked> {
    const verified = await this.#grants.verify(token, resourceOf(this.#settings()));
    if (!verified) return this.#wrong();
    const { grant, expiresAt } = verified;
    const caller = await this.#directory.callerOfGrant(grant);
    return caller ? { caller, expiresAt } : this.#wrong();
  }

  async #checkJwt(token: string, verifier: JwtVerifier): Promise<Checked> {
    const verified = await verifier.verify(token);
    if ("problem" in verified) return this.#wrong(refusalOf(verified.problem));
    const caller = await this.#directory.callerOfJwt(verified.claims);
    if (caller === "disabled") return this.#wrong(refusalOf("its person is disabled"));
    if (caller !== "no access") return { caller, expiresAt: Number(verified.claims.exp) * 1000 };
    const headers = { "www-authenticate": challenge(this.#settings(), "insufficient_scope") };
    return {
      refusal: "The access token has no scope or claim that grants a tier, or its person has no role.",
      status: 403,
      headers,
    };
  }

  /** Requests with one credential share one check, and for a moment its result. */
  #remember(header: string, checking: Promise<Checked>): Promise<AuthResult> {
    const now = performance.now();
    if (now - this.#sweptAt > 60_000) {
      this.#known.clear();
      this.#sweptAt = now;
    }
    const [until, settings] = [now + trustMs, this.#settings()];
    const admission = checking
      .catch((err: unknown): Checked => this.#unchecked(err))
      .then((checked) => {
        if (checked.caller) {
          const lifeMs = (checked.expiresAt ?? Number.POSITIVE_INFINITY) - Date.now();
          this.#known.set(header, { admission: checked, until: Math.min(until, performance.now() + lifeMs), settings });
        } else this.#known.delete(header);
        return checked;
      });
    this.#known.set(header, { admission, until, settings });
    return admission;
  }

  async #admitOther({ authorization, address, info }: IncomingRequest, ifWrong?: string): Promise<AuthResult> {
    if (this.#authenticate) {
      const { url, method, headers } = info();
      const user = await this.#authenticate(new Request(url, { method, headers }));
      if (user) return { caller: toCaller({ ...user, kind: "app" }) };
    }
    if (authorization !== undefined) return this.#wrong(ifWrong);
    const settings = this.#settings();
    const tier = settings.auth.unauthenticatedTier;
    if (tier !== "none") return { caller: { id: networkOf(address), kind: "anonymous", tier } };
    const refusal = issuerOf(settings)
      ? "Sign in by OAuth, or send a token as `Authorization: Bearer <token>`."
      : `Send a token as \`Authorization: Bearer <token>\`. \`${publicCommandLine("tokens create")}\` makes one.`;
    return { refusal, status: 401, headers: { "www-authenticate": challenge(settings) } };
  }

  #verifier(): Promise<JwtVerifier> | undefined {
    const settings = this.#settings();
    const { oauth } = settings.auth;
    if (oauth && !this.#verifiers.has(settings)) {
      this.#verifiers.set(
        settings,
        import("./oauth/verifier.ts").then(({ JwtVerifier }) => new JwtVerifier(oauth, resourceOf(settings))),
      );
    }
    return this.#verifiers.get(settings);
  }

  #wrong(refusal: string = "The token is wrong, expired or revoked."): AuthFailure {
    return { refusal, status: 401, headers: { "www-authenticate": challenge(this.#settings(), "invalid_token") } };
  }

  /** A 401 would make a client throw away a good token. */
  #unchecked(err: unknown): AuthFailure {
    if (performance.now() - this.#warnedAt > 10_000) {
      this.#warnedAt = performance.now();
      this.#log.error({ err }, "A token cannot be checked.");
    }
    const refusal = "The token cannot be checked, as the store or the identity provider is down. Try again later.";
    return { refusal, status: 503, headers: { "retry-after": "1" } };
  }
}

type Checked = { caller: Principal; expiresAt?: number } | AuthFailure;

function refusalOf(problem: string): string {
  return `The access token is refused: ${problem}.`;
}

export function bearerOf(authorization: string): string | undefined {
  return /^bearer +(\S+) *$/i.exec(authorization)?.[1];
}

/** A request as a tool may see it. An app's own credential stays, since its routes and APIs need it to know the user. */
export function withoutOwnCredential({ method, url, headers: sent }: RequestInfo, caller: Principal): RequestInfo {
  const headers = new Headers(sent);
  const token = bearerOf(headers.get("authorization") ?? "");
  if (caller.kind !== "app" || token?.startsWith(tokenPrefix) || token?.startsWith(accessTokenPrefix))
    headers.delete("authorization");
  return { method, url, headers };
}
