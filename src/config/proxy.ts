import { unescape as unescapeQuery } from "node:querystring";
import { ConfigError } from "./file.ts";
import type { Variables } from "./variables.ts";

/** The company's proxy for each scheme, as a URL, and the hosts that are reached without one. */
export interface ProxySettings {
  readonly http?: string;
  readonly https: string;
  readonly noProxy: string;
}

/** Reads `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`. The environment wins over `.env`, and lower case over upper. */
export function proxySettings(variables: Variables): ProxySettings | undefined {
  const read = (name: string): string | undefined =>
    (process.env[name.toLowerCase()] ?? process.env[name] ?? variables[name.toLowerCase()] ?? variables[name])?.trim();
  const http = proxyUrl("HTTP_PROXY", read("HTTP_PROXY"));
  const https = proxyUrl("HTTPS_PROXY", read("HTTPS_PROXY")) ?? http;
  return https === undefined ? undefined : { http, https, noProxy: read("NO_PROXY") ?? "" };
}

/** The user and password in a proxy's URL, as its `Proxy-Authorization` header has them. */
export function proxyCredential({ username, password }: URL): string | undefined {
  return username || password ? Buffer.from(unescapeQuery(`${username}:${password}`)).toString("base64") : undefined;
}

export function proxySecrets(proxy: ProxySettings | undefined): string[] {
  return [proxy?.http ?? [], proxy?.https ?? []].flat().flatMap((text) => {
    const url = new URL(text);
    const secret = url.password || url.username;
    return secret ? [secret, unescapeQuery(secret), `${url.username}:${url.password}`, proxyCredential(url) ?? ""] : [];
  });
}

function proxyUrl(name: string, value: string | undefined): string | undefined {
  if (!value) return undefined;
  const url = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return new URL(url).href;
  throw new ConfigError(`${name} must be an http or https URL, such as http://proxy.example.com:3128, or be empty.`);
}
