import type { Settings } from "./settings.ts";

/** Where people and clients reach the gateway, with no slash at the end. */
export function addressOf({ server: { publicUrl, host, port } }: Pick<Settings, "server">): string {
  if (publicUrl) return publicUrl.replace(/\/+$/, "");
  const name = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${name.includes(":") ? `[${name}]` : name}:${port}`;
}

/** The path of `public_url`, with a slash at each end. */
export function basePathOf({ server: { publicUrl } }: Settings): string {
  return publicUrl ? new URL(publicUrl).pathname.replace(/\/*$/, "/") : "/";
}

/** A request's path without that of `public_url`, which a proxy may or may not take off. */
export function localPathOf(path: string, settings: Settings): string {
  const base = basePathOf(settings);
  return `${path}/`.startsWith(base) ? path.slice(base.length - 1) || "/" : path;
}

/** A request's path with all of that of `public_url`, whose first segments a proxy or an app may have taken off. */
export function publicPathOf(path: string, settings: Settings): string {
  const base = basePathOf(settings);
  const tails = [...base.matchAll(/\//g)].map(({ index }) => base.slice(index));
  const kept = tails.find((tail) => `${path}/`.startsWith(tail)) ?? "/";
  return base + path.slice(kept.length);
}
