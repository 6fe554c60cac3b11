import type { Client } from "@modelcontextprotocol/client";
import { TASKS_EXTENSION_ID } from "@modelcontextprotocol/client/ext/tasks";
import { z } from "zod";
import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import { nameMatcher } from "../../lib/glob.ts";
import { isDeeperThan, isJsonObject, type JsonObject } from "../../lib/json.ts";
import { misspeltNames } from "../../lib/misspelt.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { isRefusal, reasonOf } from "./errors.ts";
import { uncheckedPage } from "./repair.ts";

const maxItems = 5000;
const maxPages = 1000;
const maxDepth = 128;

/** Treats null, or a value of the wrong type, as absent. */
const lenient = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);
const object = z.custom<JsonObject>(isJsonObject, "must be an object");
const common = {
  name: z.string().min(1).max(1000),
  title: lenient(z.string()),
  description: lenient(z.string()),
  icons: lenient(z.array(z.looseObject({ src: z.string() }))),
  _meta: lenient(object),
};
const listedTool = z.object({
  ...common,
  inputSchema: object.nullish().transform((schema) => schema ?? undefined),
  outputSchema: lenient(object),
  annotations: lenient(object),
  execution: lenient(object),
});
const listedResource = z.object({ ...common, uri: z.string().min(1), mimeType: lenient(z.string()) });
const listedTemplate = listedResource
  .omit({ uri: true })
  .extend({ uriTemplate: z.string().min(1) })
  .transform(({ uriTemplate, ...rest }) => ({ ...rest, uri: uriTemplate }));
const listedPrompt = z.object({
  ...common,
  arguments: z
    .array(z.object({ name: z.string(), description: lenient(z.string()), required: lenient(z.boolean()) }))
    .nullish(),
});

export type ListedTool = z.output<typeof listedTool>;
export type ListedResource = z.output<typeof listedResource>;
export type ListedPrompt = z.output<typeof listedPrompt>;

/** The contents of a server's lists. */
export interface Offering {
  tools: ListedTool[];
  /** The tools that `include` and `exclude` leave out. */
  filtered: ListedTool[];
  /** The names of the tools whose entries are malformed. */
  malformed: string[];
  resources: ListedResource[];
  templates: ListedResource[];
  prompts: ListedPrompt[];
  completes: boolean;
  /** One clause for each thing that was left out. */
  leftOut: string[];
}

/** Reads a server's lists, skipping bad entries. Throws only if the tools cannot be listed. */
export async function readOffering(client: Client, settings: McpServerSettings): Promise<Offering> {
  const has = client.getServerCapabilities() ?? {};
  const reader = new ListReader(client, settings);
  const [tools, resources, templates, prompts] = await Promise.all([
    has.tools ? reader.all("tools/list", "tools", listedTool) : [],
    has.resources ? reader.optional("resources/list", "resources", listedResource) : [],
    has.resources ? reader.optional("resources/templates/list", "resourceTemplates", listedTemplate) : [],
    has.prompts ? reader.optional("prompts/list", "prompts", listedPrompt) : [],
  ]);
  // A 2026 server does not mark its tools: any of them may answer with a task.
  if (client.getProtocolEra() === "modern")
    for (const tool of tools) tool.execution = has.extensions?.[TASKS_EXTENSION_ID] && { taskSupport: "optional" };
  const [included, excluded] = [settings.include && nameMatcher(settings.include), nameMatcher(settings.exclude)];
  const names = tools.map(({ name }) => name);
  // Another person may be listed what a pattern names, so `unmatchedExclude` cannot judge one person's list.
  const misspelt = settings.perUser ? misspeltExcludes(settings.exclude, names) : new Map<string, string>();
  for (const [name, pattern] of misspelt)
    reader.leftOut.push(
      `${JSON.stringify(name)} is left out, since exclude has "${pattern}", which may be a typo for it`,
    );
  const isServed = ({ name }: ListedTool): boolean =>
    (included?.(name) ?? true) && !excluded(name) && !misspelt.has(name);
  return {
    tools: tools.filter(isServed),
    filtered: tools.filter((tool) => !isServed(tool)),
    malformed: reader.malformedTools,
    resources,
    templates,
    prompts,
    completes: Boolean(has.completions),
    leftOut: reader.leftOut.sort(),
  };
}

/** The names that an `exclude` pattern misses by a slip of the keyboard, each with that pattern. */
function misspeltExcludes(exclude: readonly string[], names: readonly string[]): Map<string, string> {
  const unmatched = exclude.filter((pattern) => !/^[*?]/.test(pattern) && !names.some(nameMatcher([pattern])));
  return new Map(unmatched.flatMap((pattern) => misspeltNames(pattern, names).map((name) => [name, pattern] as const)));
}

/** Reports an `exclude` pattern that matches no tool, since a typo would expose one. */
export function unmatchedExclude(
  { tools, filtered, malformed }: Offering,
  exclude: readonly string[],
): string | undefined {
  const names = [...[...tools, ...filtered].map(({ name }) => name), ...malformed];
  const unmatched = exclude.find((pattern) => !/^[*?]/.test(pattern) && !names.some(nameMatcher([pattern])));
  if (unmatched === undefined) return undefined;
  const hint = didYouMean(unmatched.replaceAll("*", ""), names, 3) || "; correct it or remove it";
  return `exclude: "${unmatched}" matches none of its tools, so none is served${hint}`;
}

class ListReader {
  readonly leftOut: string[] = [];
  readonly malformedTools: string[] = [];
  readonly #client: Client;
  readonly #maxBytes: number;
  readonly #deadline: number;

  constructor(client: Client, { maxMessageBytes, startTimeoutSeconds }: McpServerSettings) {
    this.#client = client;
    this.#maxBytes = maxMessageBytes;
    this.#deadline = performance.now() + startTimeoutSeconds * 1000;
  }

  /** Reads an optional list, which is empty on failure. */
  optional<Item>(method: string, field: string, schema: z.ZodType<Item>): Promise<Item[]> {
    return this.all(method, field, schema).catch((error: unknown) => {
      if (!isRefusal(error) || error.code !== -32601) this.leftOut.push(`${method} failed: ${reasonOf(error)}`);
      return [];
    });
  }

  async all<Item>(method: string, field: string, schema: z.ZodType<Item>): Promise<Item[]> {
    return (await this.#entries(method, field)).flatMap(([key, entry]) => {
      const parsed = schema.safeParse(entry);
      if (parsed.success) return [parsed.data];
      if (field === "tools") this.malformedTools.push(key);
      const [issue] = parsed.error.issues;
      const reason = entry
        ? `${issue?.path.join(".")}: ${issue?.message}`
        : `it nests more than ${maxDepth} levels deep`;
      this.leftOut.push(`${JSON.stringify(key.slice(0, 80))} is left out of its ${field}: ${reason}`);
      return [];
    });
  }

  async #entries(method: string, field: string): Promise<[string, unknown][]> {
    const entries = new Map<string, unknown>();
    const cursors = new Set<unknown>();
    let bytes = 0;
    let params: JsonObject | undefined;
    for (let pages = 1; ; pages++) {
      const timeout = Math.max(1, Math.ceil(this.#deadline - performance.now()));
      const result = await this.#client.request({ method, params }, object, { timeout }).catch((error: unknown) => {
        if (params?.cursor === "" && isRefusal(error)) return {} as JsonObject;
        throw error;
      });
      const page = isJsonObject(result[uncheckedPage]) ? result[uncheckedPage] : result;
      const [listed, cursor] = [page[field] ?? [], page.nextCursor];
      if (!Array.isArray(listed)) throw new Error(`its ${field} are not a list`);
      const before = entries.size;
      for (const entry of listed.filter(isJsonObject)) {
        const key = String(entry.uriTemplate ?? entry.uri ?? entry.name);
        if (entries.has(key)) continue;
        const kept = isDeeperThan(entry, maxDepth) ? null : entry;
        bytes += key.length + JSON.stringify(kept).length;
        if (entries.size === maxItems || bytes > this.#maxBytes) return this.#truncated(entries, field);
        entries.set(key, kept);
      }
      if (cursor === undefined || (cursors.has(cursor) && entries.size === before)) return [...entries];
      // An empty cursor is a valid one, but some servers end every page with it.
      if (cursor === "" && cursors.has(cursor)) return [...entries];
      if (pages === maxPages) return this.#truncated(entries, field);
      cursors.add(cursor);
      params = { cursor };
    }
  }

  #truncated(entries: Map<string, unknown>, field: string): [string, unknown][] {
    const limits = `${maxItems} entries, ${maxPages} pages or max_message_bytes`;
    this.leftOut.push(`only its first ${entries.size} ${field} were read, as a list ends at ${limits}`);
    return [...entries];
  }
}
