import type { Settings } from "../../../config/settings.ts";
import { ClientCredentials } from "../../../credentials/client-credentials.ts";
import type { BuiltinHost } from "../host.ts";

type OAuth = NonNullable<NonNullable<Settings["smtp"]>["oauth"]>;

const sources = new WeakMap<OAuth, ClientCredentials>();

/** The access tokens for XOAUTH2. One is kept until it expires or the config changes. */
export function smtpTokens({ egress, secrets }: BuiltinHost, oauth: OAuth): ClientCredentials {
  const { refreshToken, ...client } = oauth;
  const params: Record<string, string> = refreshToken
    ? { grant_type: "refresh_token", refresh_token: refreshToken }
    : {};
  const source =
    sources.get(oauth) ??
    new ClientCredentials({ ...client, params, clientAuth: "body" }, egress, secrets, "the mail server");
  sources.set(oauth, source);
  return source;
}
