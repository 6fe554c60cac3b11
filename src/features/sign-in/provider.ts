import * as client from "openid-client";
import type { SignInSettings } from "../../config/sections/access.ts";
import { type Claims, profileOf } from "../../identity/oauth/claims.ts";
import type { Profile } from "../../identity/people.ts";
import { SignInError } from "./failure.ts";
import { clockError, explain } from "./provider-errors.ts";
import type { AccessToken } from "./sign-ins.ts";

const timeoutSeconds = 10;
const clockToleranceSeconds = 60;
const metadataMs = 3_600_000;
const accessTokenType = "urn:ietf:params:oauth:token-type:access_token";

/** The values that tie a provider's answer to the request that asked for it. */
export interface Attempt {
  redirectUri: string;
  state: string;
  nonce: string;
  codeVerifier: string;
}

export interface Identity {
  profile: Profile;
  /** Entra left the groups out, as they are too many for a token. */
  hasOverage: boolean;
  refreshToken?: string;
  access: AccessToken;
}

type Tokens = client.TokenEndpointResponse & client.TokenEndpointResponseHelpers;

interface Discovered {
  metadata: client.ServerMetadata;
  signIn: client.Configuration;
  refresh: client.Configuration;
}

/** An OpenID Connect provider, as its client sees it. Every method rejects with a `SignInError`. */
export class Provider {
  readonly #settings: SignInSettings;
  #known?: { discovered: Discovered; until: number };
  #discovering?: Promise<Discovered>;

  constructor(settings: SignInSettings) {
    this.#settings = settings;
  }

  /** Reads the metadata afresh, so that nobody is sent to a provider that is down. */
  authorizationUrl({ redirectUri, state, nonce, codeVerifier }: Attempt): Promise<URL> {
    return this.#explained(async () => {
      const { metadata, signIn } = await this.#discover();
      return client.buildAuthorizationUrl(signIn, {
        ...requestFor(metadata, this.#settings.scopes),
        redirect_uri: redirectUri,
        state,
        nonce,
        code_challenge: await client.calculatePKCECodeChallenge(codeVerifier),
        code_challenge_method: "S256",
      });
    });
  }

  /** Trades the code in a callback's query for who the person is. */
  identify(query: string, { redirectUri, state, nonce, codeVerifier }: Attempt): Promise<Identity> {
    return this.#explained(async () => {
      const discovered = await this.#discovered();
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: codeVerifier };
      const tokens = await client.authorizationCodeGrant(discovered.signIn, new URL(redirectUri + query), checks);
      const { iat = 0, sub = "" } = tokens.claims() ?? {};
      if (iat > Date.now() / 1000 + clockToleranceSeconds) throw clockError(iat);
      const claims = await claimsOf(discovered, tokens, sub);
      const { groupsClaim } = this.#settings;
      const profile = profileOf(claims, groupsClaim);
      const isElsewhere = claims.hasgroups === true || "groups" in Object(claims._claim_names);
      const hasOverage = isElsewhere && groupsClaim === "groups" && profile.groups.length === 0;
      return { profile, hasOverage, refreshToken: tokens.refresh_token, access: accessIn(tokens, discovered) };
    });
  }

  /** Asks who a person is now. `onTokens` gets the new tokens at once, as the old refresh token is spent whatever follows. */
  refresh(
    known: Profile,
    refreshToken: string,
    onTokens: (refreshToken: string | undefined, access: AccessToken) => Promise<void>,
  ): Promise<Profile> {
    return this.#explained(async () => {
      const discovered = await this.#discovered();
      if (discovered.metadata.issuer !== known.issuer)
        throw new SignInError("refused", `They signed in with another provider, ${known.issuer}.`);
      const tokens = await client.refreshTokenGrant(discovered.refresh, refreshToken);
      await onTokens(tokens.refresh_token, accessIn(tokens, discovered));
      const claims = await claimsOf(discovered, tokens, known.subject);
      if ((claims.sub ?? known.subject) !== known.subject)
        throw new SignInError("refused", "The refresh token is another person's.");
      const { email, name, groups } = profileOf(claims, this.#settings.groupsClaim);
      // A refresh may leave out the email and the name. Absent groups are how providers say that there are none.
      return { ...known, email: "email" in claims ? email : known.email, name: name ?? known.name, groups };
    });
  }

  /** Trades a person's access token for one that another system takes (RFC 8693). */
  exchange(
    subject: AccessToken,
    { audience, scopes }: { audience: string; scopes: string[] },
  ): Promise<client.TokenEndpointResponse> {
    return this.#explained(async () => {
      const { metadata, refresh } = await this.#discovered();
      if (metadata.issuer !== subject.issuer)
        throw new SignInError("refused", `invalid_token: they signed in with another provider, ${subject.issuer}.`);
      return client.genericGrantRequest(refresh, "urn:ietf:params:oauth:grant-type:token-exchange", {
        subject_token: subject.token,
        subject_token_type: accessTokenType,
        requested_token_type: accessTokenType,
        audience,
        ...(scopes.length > 0 && { scope: scopes.join(" ") }),
      });
    });
  }

  /** Tries the client's secret with a code that cannot be right. Returns the scopes that a sign-in asks for. */
  async check(redirectUri: string): Promise<string> {
    const { metadata, signIn } = await this.#explained(() => this.#discover());
    const grant = {
      code: client.randomState(),
      code_verifier: client.randomPKCECodeVerifier(),
      redirect_uri: redirectUri,
    };
    await client.genericGrantRequest(signIn, "authorization_code", grant).catch(async (error: unknown) => {
      const failure = await explain(error, this.#settings);
      if (failure.reason !== "refused") throw failure;
    });
    return requestFor(metadata, this.#settings.scopes).scope;
  }

  #explained<Value>(work: () => Promise<Value>): Promise<Value> {
    return work().catch(async (error: unknown) => {
      throw await explain(error, this.#settings);
    });
  }

  async #discovered(): Promise<Discovered> {
    return this.#known && this.#known.until > performance.now() ? this.#known.discovered : this.#discover();
  }

  #discover(): Promise<Discovered> {
    this.#discovering ??= discover(this.#settings)
      .then((discovered) => {
        this.#known = { discovered, until: performance.now() + metadataMs };
        return discovered;
      })
      .finally(() => {
        this.#discovering = undefined;
      });
    return this.#discovering;
  }
}

async function discover({ issuer, clientId, clientSecret }: SignInSettings): Promise<Discovered> {
  const url = new URL(issuer);
  // The config admits an http issuer on loopback only.
  const execute = url.protocol === "http:" ? [client.allowInsecureRequests] : [];
  const found = await client.discovery(url, clientId, undefined, undefined, { execute, timeout: timeoutSeconds });
  const metadata: client.ServerMetadata = found.serverMetadata();
  if (metadata.issuer.includes("{tenantid}"))
    throw new SignInError("answer", "auth.sign_in.issuer must name your own tenant by its id.");
  // Basic percent-encodes the secret, which several providers do not decode.
  const canPost = metadata.token_endpoint_auth_methods_supported?.includes("client_secret_post") ?? true;
  const authenticate = (canPost ? client.ClientSecretPost : client.ClientSecretBasic)(clientSecret);
  const configured = (toleranceSeconds: number): client.Configuration => {
    const own = { [client.clockTolerance]: toleranceSeconds };
    const configuration = new client.Configuration(metadata, clientId, own, authenticate);
    configuration.timeout = timeoutSeconds;
    for (const extend of execute) extend(configuration);
    return configuration;
  };
  const signIn = configured(clockToleranceSeconds);
  // A token that is signed with a shared secret has no published key, and is trusted for the connection it came by.
  const isSymmetric = metadata.id_token_signing_alg_values_supported?.every((name) => name.startsWith("HS"));
  if (!isSymmetric) client.enableNonRepudiationChecks(signIn);
  // A refresh's answer comes straight from the provider. Refusing it over a clock would lose the rotated token in it.
  return { metadata, signIn, refresh: configured(Number.MAX_SAFE_INTEGER) };
}

/** The scopes, and the parameters by which this provider is asked for a refresh token. */
export function requestFor(
  metadata: client.ServerMetadata,
  configured?: readonly string[],
): { scope: string; prompt?: string; access_type?: string } {
  const optional = ["groups", "offline_access"].filter((scope) => metadata.scopes_supported?.includes(scope));
  const scopes = new Set(["openid", ...(configured ?? ["email", "profile", ...optional])]);
  const scope = [...scopes].join(" ");
  if (metadata.issuer === "https://accounts.google.com") return { scope, prompt: "consent", access_type: "offline" };
  // OpenID Connect wants the prompt with offline_access. Entra does not, and would ask for an admin's consent each time.
  return scopes.has("offline_access") && !isEntra(metadata) ? { scope, prompt: "consent" } : { scope };
}

/** The ID token's claims, and those of userinfo that it lacks. */
async function claimsOf({ metadata, signIn }: Discovered, tokens: Tokens, subject: string): Promise<Claims> {
  const own: Claims = tokens.claims() ?? {};
  // Entra's userinfo adds nothing to the ID token, and refuses an access token that is for another API.
  if (!metadata.userinfo_endpoint || isEntra(metadata)) return own;
  const { email, email_verified, ...info } = await client.fetchUserInfo(signIn, tokens.access_token, subject);
  // A verdict counts only for the address that it came with.
  const isSameEmail = email !== undefined && (own.email ?? email) === email;
  return { ...info, ...(isSameEmail && { email, email_verified }), ...own };
}

function accessIn({ access_token: token, expires_in: seconds }: Tokens, { metadata }: Discovered): AccessToken {
  return { token, issuer: metadata.issuer, expiresAt: seconds && Date.now() + seconds * 1000 };
}

function isEntra(metadata: client.ServerMetadata): boolean {
  return "cloud_instance_name" in metadata;
}
