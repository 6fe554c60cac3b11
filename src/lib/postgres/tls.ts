import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { messageOf } from "../errors.ts";

const modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;
type Mode = (typeof modes)[number];

const tlsParameter = /^ssl(mode|rootcert|cert|key|password|crl|negotiation)?=/;
/** node-postgres's own `ssl` parameter. */
const modeOfFlag: Readonly<Record<string, string>> = { 0: "disable", false: "disable", "no-verify": "no-verify" };

/** What a `postgres://` URL and the `PGSSL*` variables ask of TLS. */
export interface TlsSettings {
  readonly mode: Mode;
  /** A file of certificate authorities. Without one, `verify-full` trusts Node's. */
  readonly rootCert?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly crl?: string;
  readonly passphrase?: string;
  readonly negotiation?: string;
}

/** The URL with no TLS parameter, to which the driver would give meanings of its own. */
export function withoutTls(url: string): string {
  return url.replace(/\?(.*)/s, (_, query: string) => {
    const kept = query.split("&").filter((pair) => !tlsParameter.test(pair));
    return kept.length > 0 ? `?${kept.join("&")}` : "";
  });
}

/** Reads the settings as libpq does. Throws where they cannot be honoured. */
export function tlsSettingsOf(url: string): TlsSettings {
  const query = new Map(new URLSearchParams(/\?(.*)/s.exec(url)?.[1]));
  const setting = (name: string): string | undefined =>
    query.get(name) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const usualRoot = join(homedir(), ".postgresql", "root.crt");
  const root = setting("sslrootcert") ?? (existsSync(usualRoot) ? usualRoot : undefined);
  const negotiation = setting("sslnegotiation");
  const flag = query.get("ssl");
  // A URL that asks for TLS and names no mode must not end up unverified, or in the clear.
  const asksForTls = query.has("sslrootcert") || query.has("sslcert") || root === "system" || negotiation === "direct";
  const named = query.get("sslmode") || (flag && (modeOfFlag[flag] ?? "verify-full")) || setting("sslmode");
  const wanted = named === "no-verify" ? "require" : (named ?? (asksForTls ? "verify-full" : "prefer"));
  const mode = modes.find((each) => each === wanted);
  if (!mode) throw new Error(`sslmode must be one of ${modes.join(", ")}`);
  if (root === "system" && mode !== "verify-full") throw new Error("sslrootcert=system needs sslmode=verify-full");
  if (mode === "verify-ca" && !root)
    throw new Error("sslmode=verify-ca needs sslrootcert; for a public authority, use sslmode=verify-full");
  if (negotiation === "direct" && modes.indexOf(mode) < modes.indexOf("require"))
    throw new Error("sslnegotiation=direct needs sslmode=require or stronger");
  return {
    mode,
    rootCert: root === "system" || named === "no-verify" ? undefined : root,
    cert: setting("sslcert"),
    key: setting("sslkey"),
    crl: setting("sslcrl"),
    passphrase: query.get("sslpassword"),
    negotiation,
  };
}

/** Whether a URL may use TLS, and yet does not make sure of the server. For this machine, only if the URL names the mode. */
export function trustsAnyCertificate(url: string): boolean {
  if (!/^postgres(ql)?:/i.test(url) || (isLocal(url) && !/[?&]sslmode=/.test(url))) return false;
  try {
    const { mode, rootCert } = tlsSettingsOf(url);
    return mode === "allow" || mode === "prefer" || (mode === "require" && !rootCert);
  } catch {
    // It cannot connect at all, and says why when it tries.
    return false;
  }
}

function isLocal(url: string): boolean {
  const parsed = URL.parse(url);
  const host = parsed?.searchParams.get("host") || parsed?.hostname || process.env.PGHOST || "localhost";
  return /^(localhost$|127\.[\d.]+$|\[?::1\]?$|\/|%2f)/i.test(host);
}

/** The ways to connect, in the order to try them. `false` is in the clear. */
export function attemptsOf({ mode, rootCert, cert, key, crl, passphrase }: TlsSettings): (ConnectionOptions | false)[] {
  if (mode === "disable") return [false];
  const tls: ConnectionOptions = {
    ca: read("sslrootcert", rootCert),
    cert: read("sslcert", cert),
    key: read("sslkey", key),
    crl: read("sslcrl", crl),
    passphrase,
    rejectUnauthorized: mode === "verify-full" || rootCert !== undefined,
    ...(mode !== "verify-full" && { checkServerIdentity: (): undefined => undefined }),
  };
  if (mode === "allow") return [false, tls];
  return mode === "prefer" ? [tls, false] : [tls];
}

function read(parameter: string, path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (cause) {
    throw new Error(`${parameter} cannot be read: ${messageOf(cause)}`, { cause });
  }
}
