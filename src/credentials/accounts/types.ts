import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import type { AccountKind } from "../../config/sections/per-user.ts";
import type { Principal } from "../../model/principal.ts";

/** One person's credential for one source, with the source's `${user.x}` references filled in. */
export interface Account {
  readonly personId: string;
  /** It changes when the person connects again, and stays the same when a token is refreshed. */
  readonly id: string;
  /** The pasted fields, or the access token as `token`. */
  readonly values: Readonly<Record<string, string>>;
  /** All of the source's configured headers, and the bearer token if no setting says where the token goes. */
  readonly headers: Headers;
  readonly query: ReadonlyMap<string, string>;
  readonly env: Readonly<Record<string, string>>;
}

/** An authorization server and Toolkeep's client at it. It is sealed with each account, whose tokens go to no other. */
export interface OAuthServer {
  readonly issuer?: string;
  /** The server says that its answers carry `iss` (RFC 9207), so one without is refused. */
  readonly sendsIssuer?: boolean;
  readonly authorizeUrl: string;
  readonly tokenUrl: string;
  readonly revokeUrl?: string;
  readonly clientId: string;
  /** Absent for a public client. */
  readonly clientSecret?: string;
  readonly clientAuth?: "basic" | "body";
  readonly scopes: readonly string[];
  /** The resource indicator (RFC 8707). */
  readonly resource?: string;
}

/** What a running source can do for its accounts. */
export interface AccountHooks {
  /** Finds the authorization server of `per_user: { oauth: {} }`. It is called each time a person begins to connect. */
  discover?(redirectUri: string): Promise<OAuthServer>;
  /** Tries a person's account upstream, and changes nothing there. Resolves with a sentence, or rejects with the cause. */
  test?(personId: string): Promise<string>;
}

/** People's accounts at one source, as it is configured. Methods reject with a `ToolError` that the caller should read. */
export interface SourceAccounts {
  readonly name: string;
  readonly kind: AccountKind;
  /** The caller's person. Throws `FORBIDDEN` if it has none. */
  personOf(caller: Principal): string;
  /**
   * The person's account, with a token that has not expired. It is cached, so ask for it at each use. Rejects with
   * `FORBIDDEN`, and `connectUrl` where connecting would help, or with `UPSTREAM_ERROR` if no token can be had now.
   */
  get(personId: string): Promise<Account>;
  /**
   * Sends an HTTP request as the person. After a 401 it renews the token and sends again. If that does not help,
   * it rejects as `get` does. `request` must give the credential to the source's own origin only.
   */
  send(personId: string, request: (account: Account) => Promise<Response>): Promise<Response>;
  /** Whether the person has a working account, as far as the store knows. It asks no upstream. */
  isConnected(personId: string): Promise<boolean>;
  /** The page on which this person, and nobody else, can connect. */
  connectUrl(personId: string): string;
  /**
   * Calls `listener` when the person's account is set, replaced, revoked or expired, or the person is disabled, in any
   * process. Until the returned function is called, the account stays in memory and its values are scrubbed.
   */
  watch(personId: string, listener: () => void): () => void;
  /** Puts a running source's hooks in force, until the returned function is called. */
  attach(hooks: AccountHooks): () => void;
}

/** What `SourceHost.accounts` gives an MCP server. */
export interface ServerAccounts {
  /** Returns nothing for a server without `per_user`. */
  ofServer(settings: McpServerSettings): SourceAccounts | undefined;
}
