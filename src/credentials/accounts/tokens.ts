import type { StoredCredential } from "./records.ts";

/** Why an issuer gave no token. `ended` is about the person's grant, and `client` about Toolkeep's id or secret. */
export class TokenError extends Error {
  readonly reason: "ended" | "client" | "unavailable";

  constructor(reason: TokenError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }

  /** Sorts an issuer's answer. One that is not plainly about the grant never ends an account. */
  static answered(status: number, code: string | undefined, description: string = ""): TokenError {
    if (!code) return new TokenError("unavailable", `it answered HTTP ${status} with no token`);
    const said = `it said "${[code, description].filter(Boolean).join(": ").slice(0, 300).toWellFormed()}"`;
    if (status >= 500 || status === 429) return new TokenError("unavailable", said);
    // Gitea says unauthorized_client for a wrong secret and for a spent token, and GitHub has codes of its own.
    const isAboutClient =
      /^(invalid_client|incorrect_client_credentials)$/.test(code) ||
      (code === "unauthorized_client" && !/token|code/i.test(description));
    if (isAboutClient) return new TokenError("client", said);
    const isEnded =
      /^(invalid_grant|access_denied|unauthorized_client)$|token|revoked|expired/.test(code) ||
      (code === "invalid_request" && /refresh.token.*(invalid|expired|revoked)/i.test(description));
    return new TokenError(isEnded ? "ended" : "unavailable", said);
  }
}

/** A token endpoint's answer, as it is stored. */
export function credentialOf(tokens: {
  access_token: string;
  refresh_token?: string;
  expires_in?: number;
}): StoredCredential {
  const { access_token: token, refresh_token: refreshToken, expires_in: seconds } = tokens;
  const renewAt = seconds ? Math.round(Date.now() + 1000 * (seconds - Math.min(30, seconds / 10))) : undefined;
  return { values: { token }, refreshToken, renewAt };
}
