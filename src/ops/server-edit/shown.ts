import { credentialsIn } from "../../config/server-credentials.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { redactedMarker, type Scrubber } from "../../lib/secrets.ts";
import type { ServerEntry } from "../import/entry.ts";

/** The keys of a server's entry that hold texts, and perhaps secrets. */
export type ServerTexts = Pick<ServerEntry, "command" | "args" | "env" | "url" | "headers" | "include" | "exclude">;

/** A value such as `${TOKEN}` or `Bearer ${user.token}`, which only names a secret. */
const reference = /^((Bearer|Basic|token) )?\$\{[\w.:]+\}$/i;

/** An entry's texts as the file has them. YAML reads `port: 80` as a number, and a lone value stands for a list. */
export function textsOf(written: JsonObject): ServerTexts {
  const text = (value: unknown): string | undefined =>
    value === undefined || value === null ? undefined : String(value);
  const list = (value: unknown): string[] | undefined =>
    text(value) === undefined ? undefined : [value].flat().map(String);
  const map = (value: unknown): Record<string, string> | undefined =>
    isJsonObject(value) ? mapValues(value, (item) => text(item) ?? "") : undefined;
  return {
    command: text(written.command),
    args: list(written.args),
    env: map(written.env),
    url: text(written.url),
    headers: map(written.headers),
    include: list(written.include),
    exclude: list(written.exclude),
  };
}

/**
 * The texts with `[redacted]` in place of what may be secret. In a command line or a URL, that is the credentials known
 * by name or by value. Any name may hold a secret in `env` and `headers`, so there only references to variables show.
 */
export function withoutSecrets(texts: ServerTexts, secrets: Scrubber): ServerTexts {
  const credentials = credentialsIn({ ...texts, env: {}, headers: {} }).filter(({ value }) => !reference.test(value));
  const masked = (text: string): string =>
    credentials.reduce((clean, { value }) => clean.replaceAll(value, redactedMarker), secrets.scrub(text));
  const hidden = (pairs?: Record<string, string>): Record<string, string> | undefined =>
    pairs && mapValues(pairs, (value) => (value === "" || reference.test(value) ? value : redactedMarker));
  return {
    ...texts,
    command: texts.command && masked(texts.command),
    args: texts.args?.map(masked),
    env: hidden(texts.env),
    url: texts.url && masked(texts.url),
    headers: hidden(texts.headers),
  };
}

function mapValues<From>(pairs: Record<string, From>, change: (value: From) => string): Record<string, string> {
  return Object.fromEntries(Object.entries(pairs).map(([key, value]) => [key, change(value)]));
}
