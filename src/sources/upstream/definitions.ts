import { type Tool, UriTemplate } from "@modelcontextprotocol/client";
import { messageOf } from "../../lib/errors.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import type { PageTraits } from "../../model/app.ts";
import { type ContentBlock, content, type ResourceContents } from "../../model/content.ts";
import { type Hints, sourceTool, type ToolTraits } from "../../model/definition.ts";
import { ToolError } from "../../model/errors.ts";
import { type PromptMessage, prompt } from "../../model/prompt.ts";
import { type Completer, resource } from "../../model/resource.ts";
import type { Definition } from "../../model/source.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { appsIn, appTraitsOf, appUrisOf, withOurAppUris } from "./apps.ts";
import { namespaced, ourUri, plainName, type Relink, relinker, theirUri } from "./names.ts";
import type { ListedPrompt, ListedResource, ListedTool, Offering } from "./offering.ts";
import type { Relay } from "./relay.ts";
import { resultValue } from "./results.ts";
import { untrustedSchema } from "./schema.ts";
import type { Upstream } from "./upstream.ts";

export interface Backend {
  relay: Relay;
  /** Subscribes to a resource's changes. */
  watch(uri: string, ctx: CallContext): void;
  /** Returns the offering after any pending refresh. */
  latest(ctx: CallContext): Promise<Offering | undefined>;
}

interface BuildContext extends Backend {
  upstream: Upstream;
  relink: Relink;
  completes: boolean;
  /** The server's apps, by its own URIs. */
  pages: ReadonlyMap<string, PageTraits>;
}

const hints: readonly (keyof Hints)[] = ["destructiveHint", "idempotentHint", "openWorldHint"];

/** Converts an offering to definitions. `blocked` says why a tool is held back, and `leftOut` lists failures. */
export function definitionsOf(
  upstream: Upstream,
  offering: Offering,
  blocked: ReadonlyMap<string, string>,
  backend: Backend,
): { definitions: Definition[]; leftOut: string[]; omitted: string[] } {
  const served = offering.tools.map(({ name }) => name);
  const others = [...offering.filtered.map(({ name }) => name), ...offering.malformed];
  const servedName = namespaced(upstream.name, served);
  const apps = appsIn(offering);
  const ownNames = [...served, ...others];
  const pages = new Map([...apps.keys()].map((uri) => [uri, { usedBy: [] as string[], ownNames }]));
  for (const tool of offering.tools)
    for (const uri of appUrisOf(tool)) pages.get(uri)?.usedBy.push(servedName(tool.name));
  const { completes, resources, templates } = offering;
  const context = { ...backend, upstream, relink: relinker(upstream.name, offering), completes, pages };
  const leftOut: string[] = [];
  function each<Item extends { name: string }>(
    items: readonly Item[],
    make: (item: Item, name: string, context: BuildContext) => Definition,
  ): Definition[] {
    const nameFor = namespaced(
      upstream.name,
      items.map(({ name }) => name),
    );
    return items.flatMap((item) => {
      try {
        return make(item, nameFor(item.name), context);
      } catch (error) {
        leftOut.push(`${nameFor(item.name)} is left out: ${messageOf(error)}`);
        return [];
      }
    });
  }
  const definitions = [
    ...each(offering.tools, (tool, name) => toolFor(tool, name, context, blocked.get(tool.name))),
    ...each([...apps.values(), ...resources.filter(({ uri }) => !apps.has(uri)), ...templates], resourceFor),
    ...each(offering.prompts, promptFor),
  ];
  const names = [...served.map(servedName), ...others.map(namespaced(upstream.name, others))];
  const callable = new Set(definitions.filter(({ traits }) => !traits?.holdReason).map(({ name }) => name));
  return { definitions, leftOut, omitted: names.filter((name) => !callable.has(name)) };
}

function toolFor(listed: ListedTool, name: string, context: BuildContext, blockReason?: string): Definition {
  const { upstream, relay, relink, latest } = context;
  const { trustAnnotations, timeoutSeconds } = upstream.settings;
  const { inputSchema = { type: "object" }, annotations = {} } = listed;
  const trusted = trustAnnotations ? annotations : {};
  const app = appTraitsOf(listed, context.pages.size > 0);
  const mayBeTask = listed.execution?.taskSupport === "required" || listed.execution?.taskSupport === "optional";
  // Without its output schema, which the caller's own client checks.
  const tool = { name: listed.name, inputSchema, execution: mayBeTask ? listed.execution : undefined } as Tool;
  // One person's list may put a hash on a name that another's leaves plain. A guard on that name covers both.
  const plain = plainName(upstream.name, listed.name);
  const lost = upstream.settings.perUser && plain !== name && { lostNames: [plain] };
  return sourceTool(
    {
      name,
      title: listed.title ?? (typeof annotations.title === "string" ? annotations.title : undefined),
      description: listed.description ?? "",
      input: untrustedSchema(inputSchema, name),
      output: listed.outputSchema,
      write: trusted.readOnlyHint !== true,
      annotations: Object.fromEntries(
        hints.filter((hint) => typeof trusted[hint] === "boolean").map((hint) => [hint, trusted[hint]]),
      ),
      timeoutSeconds,
      async run(args, ctx: CallContext) {
        const params = { name: listed.name, arguments: args };
        const result = await relay({ method: "tools/call", params, tool }, ctx);
        if (app && isJsonObject(result._meta)) result._meta = withOurAppUris(result._meta, upstream.name);
        // A tool may link to a resource that it has just made.
        const hasLinks = (result.content as ContentBlock[] | undefined)?.some(({ type }) => type === "resource_link");
        const newest = hasLinks ? await latest(ctx) : undefined;
        return resultValue(result, newest ? relinker(upstream.name, newest) : relink, upstream.secrets, ctx);
      },
    },
    {
      ...traitsOf(listed, upstream),
      app,
      mayBeTask,
      ...lost,
      ...(blockReason && { holdReason: `${name} ${blockReason}` }),
    },
  );
}

function resourceFor(listed: ListedResource, name: string, context: BuildContext): Definition {
  const { upstream, relay, watch, pages } = context;
  const { uri, title, description, mimeType } = listed;
  const page = pages.get(uri);
  const definition = resource({
    ...{ name, title, description, mimeType, ...guardsOf(upstream) },
    // An app is guarded by its tools, whose tier an override may have lowered.
    ...(page && { write: false }),
    uri: ourUri(upstream.name, uri),
    complete: completersOf(new UriTemplate(uri).variableNames, { type: "ref/resource", uri }, context),
    async read(variables, ctx: CallContext) {
      const theirs = variables.uri ? theirUri(upstream.name, variables.uri) : uri;
      if (!page && pages.has(theirs)) throw new ToolError("NOT_FOUND", "An app is not read through a template.");
      const { contents } = await relay({ method: "resources/read", params: { uri: theirs } }, ctx);
      watch(theirs, ctx);
      const blocks = (contents as ResourceContents[]).map(
        (part): ContentBlock => ({ type: "resource", resource: { ...part, uri: ourUri(upstream.name, part.uri) } }),
      );
      return { ...content(), blocks };
    },
  });
  return { ...definition, traits: { ...traitsOf(listed, upstream), page } };
}

function promptFor(listed: ListedPrompt, name: string, context: BuildContext): Definition {
  const { upstream, relay, relink } = context;
  const taken = listed.arguments ?? [];
  const definition = prompt({
    ...{ name, title: listed.title, description: listed.description, ...guardsOf(upstream) },
    input: {
      type: "object",
      properties: Object.fromEntries(
        taken.map(({ name, description }) => [name, { type: "string", ...(description && { description }) }]),
      ),
      required: taken.filter(({ required }) => required).map(({ name }) => name),
    },
    complete: completersOf(
      taken.map(({ name }) => name),
      { type: "ref/prompt", name: listed.name },
      context,
    ),
    async get(args, ctx: CallContext) {
      const { messages } = await relay({ method: "prompts/get", params: { name: listed.name, arguments: args } }, ctx);
      return (messages as (PromptMessage & { content: ContentBlock })[]).map(({ role, content }) => ({
        role,
        content: relink(content),
      }));
    },
  });
  return { ...definition, traits: traitsOf(listed, upstream) };
}

function completersOf(names: string[], ref: JsonObject, { relay, completes }: BuildContext): Record<string, Completer> {
  const completer =
    (name: string): Completer =>
    async (value, others, ctx) => {
      const params = { ref, argument: { name, value }, context: { arguments: others } };
      const { completion } = await relay({ method: "completion/complete", params }, ctx as CallContext);
      return isJsonObject(completion) ? (completion.values as string[]) : [];
    };
  return Object.fromEntries(completes ? names.map((name) => [name, completer(name)]) : []);
}

/** Resources and prompts have no annotations, so they are reads only on a trusted server. */
function guardsOf({ settings }: Upstream): { write: boolean; timeoutSeconds?: number } {
  return { write: !settings.trustAnnotations, timeoutSeconds: settings.timeoutSeconds };
}

function traitsOf({ icons, _meta }: Pick<ListedTool, "icons" | "_meta">, { name, target }: Upstream): ToolTraits {
  return { target, listing: { ...(icons && { icons }), ...(_meta && { _meta: withOurAppUris(_meta, name) }) } };
}
