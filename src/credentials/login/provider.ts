import { setTimeout as sleep } from "node:timers/promises";
import { publicCommandLine } from "../../lib/command-line.ts";
import { type Credential, type CredentialProvider, LoginNeeded } from "../provider.ts";
import { clientLogin, refreshed } from "./grants.ts";
import { type Login, type LoginContext, StoredLogin } from "./stored-login.ts";

const leasePollMs = 100;

/** Adds a server's stored OAuth token to its headers. Of all calls and processes that find it expired, one renews it. */
export class LoginProvider implements CredentialProvider {
  readonly #server: LoginContext;
  readonly #stored: StoredLogin;
  #login?: Login;
  #loading?: Promise<void>;
  #renewing?: Promise<void>;

  constructor(server: LoginContext) {
    this.#server = server;
    this.#stored = new StoredLogin(server);
  }

  reload(): void {
    this.#loading = undefined;
  }

  async get(): Promise<Credential> {
    // A server that needs no token is served even while the store is down.
    this.#loading ??= this.#stored.read().then(
      (login) => this.#adopt(login),
      () => undefined,
    );
    await this.#loading;
    if (isExpired(this.#login)) await this.#renew(this.#login);
    const login = this.#login;
    const headers = new Headers(this.#server.settings.headers);
    if (login) headers.set("authorization", `Bearer ${login.tokens.access_token}`);
    return { headers, refused: (challenge) => this.#renew(login, challenge) };
  }

  async #renew(stale: Login | undefined, challenge?: Response): Promise<void> {
    if (this.#login?.tokens.access_token !== stale?.tokens.access_token) return;
    this.#renewing ??= this.#replace(stale, challenge).finally(() => {
      this.#renewing = undefined;
    });
    await this.#renewing;
  }

  async #replace(stale: Login | undefined, challenge: Response | undefined): Promise<void> {
    const { name, settings } = this.#server;
    while ((await this.#stored.read()) && !(await this.#stored.lease())) await sleep(leasePollMs);
    try {
      const stored = await this.#stored.read();
      if (stored && stored.tokens.access_token !== stale?.tokens.access_token && !isExpired(stored)) {
        return this.#adopt(stored);
      }
      const login =
        settings.oauth?.grant === "client_credentials"
          ? await clientLogin(settings, stored, challenge)
          : stored && (await refreshed(stored, settings));
      if (login) {
        this.#adopt(login);
        return await this.#stored.write(login);
      }
      // A refresh token that was refused is not offered again.
      if (stored) await this.#stored.write({ ...stored, tokens: { ...stored.tokens, refresh_token: undefined } });
      const why = stored ? "its sign-in has expired" : "it answered HTTP 401";
      throw new LoginNeeded(
        `${why}; run \`${publicCommandLine(`mcp login ${name}`)}\`, or give it a key under headers`,
      );
    } finally {
      await this.#stored.release();
    }
  }

  #adopt(login: Login | undefined): void {
    const { secrets } = this.#server;
    for (const secret of secretsOf(this.#login)) secrets.remove(secret);
    for (const secret of secretsOf(login)) secrets.add(secret);
    this.#login = login;
  }
}

function isExpired(login: Login | undefined): boolean {
  return login?.expiresAt !== undefined && login.expiresAt <= Date.now();
}

function secretsOf(login: Login | undefined): string[] {
  return [login?.tokens.access_token, login?.tokens.refresh_token, login?.client.client_secret].filter(
    (secret) => secret !== undefined,
  );
}
