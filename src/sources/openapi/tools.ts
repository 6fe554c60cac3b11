import { messageOf } from "../../lib/errors.ts";
import type { ToolContext } from "../../model/context.ts";
import { sourceTool, type ToolDefinition, type ToolSettings, type ToolTraits } from "../../model/definition.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { TooComplexError } from "./document/budget.ts";
import { flagIn, shortened, textIn } from "./document/fields.ts";
import type { ApiDocument } from "./document/load.ts";
import { isRead, labelOf, type Operation } from "./document/operations.ts";
import { inputOf } from "./plan/input.ts";
import type { IsReserved } from "./plan/parameters.ts";
import { planRequest } from "./plan/plan.ts";
import { RequestSchemas } from "./plan/schemas.ts";
import { previewByGet, previewedMethods, type Reader } from "./preview.ts";
import { wireIssues } from "./wire/checks.ts";
import { type Reply, readReply } from "./wire/reply.ts";
import { buildRequest, type WireRequest } from "./wire/request.ts";
import { shadowingOf } from "./wire/shadowing.ts";

/** Where one operation's requests go: over the network, or into an app in this process. */
export interface Destination {
  /** What its paths are appended to. */
  readonly base: string;
  readonly traits: ToolTraits;
  send(request: WireRequest, ctx: ToolContext): Promise<Reply>;
}

/** A tool's name and settings, and the names that it lost to a clash. */
export type Choice = Pick<ToolSettings, "name"> & Partial<ToolSettings> & Pick<ToolTraits, "lostNames">;

export interface Conversion {
  readonly document: ApiDocument;
  /** Includes the operations that are left out. */
  readonly all: readonly Pick<Operation, "method" | "path">[];
  /** The operations to convert. */
  readonly chosen: ReadonlyMap<Operation, Choice>;
  readonly isReserved: IsReserved;
  /** False for third-party documents, whose `format`s are often wrong. */
  readonly checksFormats: boolean;
  destinationOf(operation: Operation): Destination;
}

export interface Converted {
  readonly tools: ToolDefinition[];
  /** A sentence for each operation that could not be converted. */
  readonly skipped: string[];
  /** A sentence for each schema that is left open. */
  readonly warnings: string[];
  /** Operations that are not served. Overrides may still name them. */
  readonly omitted?: string[];
  /** Why no operation is served. */
  readonly problem?: string;
  /** The URL of a read with which a person's account can be tested. */
  readonly probeUrl?: string;
}

const maxDescriptionLength = 1024;
/** Markup costs tokens, and hides a description's first word from search. Other brackets, as in `<id>`, are text. */
const lineTags = /(<\/?(p|br|div|ul|ol|li|h[1-6]) ?\/?>\s*)+/gi;
const inlineTags = /<\/?(a|b|i|em|strong|code|span)>|<(a|span) [^<>]*>/gi;

/** Converts operations to tools, skipping any that fails. */
export function convertOperations(conversion: Conversion): Converted {
  const schemas = new RequestSchemas(conversion.document.references);
  const tools: ToolDefinition[] = [];
  const skipped: string[] = [];
  const readers = new Map<string, Reader>();
  for (const [operation, settings] of conversion.chosen) {
    try {
      tools.push(toolOf(operation, settings, conversion, schemas, readers));
    } catch (error) {
      if (error instanceof TooComplexError) throw error;
      skipped.push(`${settings.name} (${labelOf(operation)}) is skipped: ${messageOf(error)}`);
    }
  }
  schemas.finish();
  return {
    tools,
    skipped,
    warnings: [...schemas.composition.errors].map((problem) => `any value passes where ${problem}`),
  };
}

function toolOf(
  operation: Operation,
  { lostNames, ...settings }: Choice,
  { document, all, isReserved, checksFormats, destinationOf }: Conversion,
  schemas: RequestSchemas,
  readers: Map<string, Reader>,
): ToolDefinition {
  const { method, path, tags, node } = operation;
  const plan = planRequest(operation, document, schemas, isReserved);
  const { base, traits, send } = destinationOf(operation);
  const shadowing = shadowingOf(operation, all);
  if (method === "GET") readers.set(path, { name: settings.name, plan });
  return sourceTool(
    {
      description: descriptionOf(operation),
      group: tags[0] && shortened(tags[0], 100),
      preview: previewedMethods.includes(method)
        ? (args, ctx) => previewByGet(plan, readers.get(path), args, ctx as CallContext)
        : undefined,
      ...withPolicy(method, settings),
      input: inputOf(plan, checksFormats, (args) => wireIssues(plan, args, shadowing, isReserved)),
      async run(args, ctx: CallContext) {
        const request = buildRequest(plan, args);
        for (const [name, value] of Object.entries(ctx.running.invocation.trace ?? {})) {
          if (!request.headers.has(name)) request.headers.set(name, value);
        }
        return readReply(await send(request, ctx), { plan, args, uri: base + request.path }, ctx);
      },
    },
    { ...traits, lostNames, target: base, route: { method, path }, deprecated: flagIn(node.deprecated) === true },
  );
}

/** Adds the HTTP method's default tier and risk. */
export function withPolicy<Settings extends Pick<ToolSettings, "write" | "risk">>(
  method: string,
  settings: Settings,
): Settings {
  return {
    ...(method === "PUT" && { annotations: { idempotentHint: true } }),
    ...settings,
    write: settings.write ?? !isRead(method),
    ...(method === "DELETE" && { risk: settings.risk ?? "high" }),
  };
}

function descriptionOf(operation: Operation): string {
  const { node, item } = operation;
  const [summary = "", more = "", shared = ""] = [node.summary, node.description, item.summary].map((text) =>
    textIn(text)
      .slice(0, 2 * maxDescriptionLength)
      .replace(lineTags, "\n")
      .replace(inlineTags, "")
      .trim(),
  );
  const text = (more.startsWith(summary) ? more : `${summary}\n${more}`.trim()) || shared || labelOf(operation);
  return shortened(flagIn(node.deprecated) ? `Deprecated. ${text}` : text, maxDescriptionLength);
}
