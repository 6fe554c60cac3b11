import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { isJsonObject } from "../../../lib/json.ts";
import { type Dialect, objectAt, readKeys, secondsIn, withTexts } from "./dialect.ts";

const names = z.array(z.string(), "must be a list");
const own = z.object({ timeout: z.number().positive(), includeTools: names, excludeTools: names }).partial();

/** Its file has the usual shape, but only in it is `$VAR` a variable, and `timeout` surely in milliseconds. */
export function isGeminiFile(path: string, root: unknown): boolean {
  const servers = Object.values(objectAt(root, "mcpServers")).filter(isJsonObject);
  const { allowed, excluded } = objectAt(root, "mcp");
  return (
    /gemini/i.test(join(basename(dirname(path)), basename(path))) ||
    (basename(path) === "settings.json" && servers.length > 0) ||
    Boolean(allowed ?? excluded) ||
    servers.some((server) => ["httpUrl", "includeTools", "excludeTools"].some((key) => key in server))
  );
}

/** Gemini CLI's `settings.json`. `enablement` is the file beside it that `gemini mcp disable` writes. */
export function gemini(enablement: unknown): Dialect {
  return (name, written, root) => {
    const { data, rest } = readKeys(own, withTexts(written, withBraces));
    const id = name.toLowerCase().trim();
    const [allowed = [], excluded = []] = ["allowed", "excluded"].map((key) =>
      [objectAt(root, "mcp")[key] ?? []].flat().map((each) => String(each).toLowerCase().trim()),
    );
    const isOff =
      excluded.includes(id) ||
      (allowed.length > 0 && !allowed.includes(id)) ||
      objectAt(enablement, id).enabled === false;
    return {
      written: {
        ...rest,
        url: rest.httpUrl ?? rest.url,
        // A name may be followed by arguments in brackets, which Gemini ignores.
        includeTools: data.includeTools?.map((tool) => tool.replace(/\(.*/s, "")),
        excludeTools: [...(data.excludeTools ?? []), ...excludedForAll(name, root)],
        ...(isOff && { enabled: false }),
      },
      timeoutSeconds: secondsIn(data.timeout),
    };
  };
}

/**
 * What the file's `tools.exclude` leaves out of a server. A name without a server applies to every one, so it gets a
 * leading `*`, with which it need not match.
 */
function excludedForAll(name: string, root: unknown): string[] {
  const prefixesOf = (server: string): string[] => [`${server}__`, `mcp_${server}_`];
  const allPrefixes = Object.keys(objectAt(root, "mcpServers")).flatMap(prefixesOf);
  const listed = [objectAt(root, "tools").exclude, Object(root).excludeTools].flat();
  // One with arguments in brackets is about the shell tool.
  const tools = listed.filter((each): each is string => typeof each === "string" && !each.includes("("));
  return tools.flatMap((tool) => {
    const owners = allPrefixes.filter((prefix) => tool.startsWith(prefix));
    const prefix = prefixesOf(name).find((each) => owners.includes(each));
    if (prefix) return `${owners.length > 1 ? "*" : ""}${tool.slice(prefix.length)}`;
    return owners.length > 0 ? [] : `*${tool}`;
  });
}

/** Gemini leaves a `$word` that names no variable as it is, as in a password or a shell script. */
function withBraces(text: string): string {
  return text.replace(/(?<!\$)\$([A-Za-z_]\w*)/g, (whole: string, name: string) =>
    whole === text || name === name.toUpperCase() || Object.hasOwn(process.env, name) ? `\${${name}}` : whole,
  );
}
