import type { ToolContext } from "../../model/context.ts";
import { sourceTool, type ToolDefinition, type ToolSettings, type ToolTraits } from "../../model/definition.ts";
import type { CallContext } from "../../pipeline/call.ts";
import type { ApiDocument } from "./document/load.ts";
import { isRead, type Operation } from "./document/operations.ts";
import { inputOf } from "./plan/input.ts";
import { type IsReserved, withWildcards } from "./plan/parameters.ts";
import type { RequestPlan } from "./plan/plan.ts";
import { resolverOf } from "./plan/schemas.ts";
import { planOperations, type Summary, skippedMessage } from "./planning.ts";
import { previewByGet, previewedMethods, type Reader } from "./preview.ts";
import type { Probe } from "./probe.ts";
import { type Shadowing, wireIssues } from "./wire/checks.ts";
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

export interface Converted<Tool = ToolDefinition> {
  readonly tools: Tool[];
  /** A sentence for each operation that could not be converted. */
  readonly skipped: string[];
  /** A sentence for each schema that is left open. */
  readonly warnings: string[];
  /** Operations that are not served. Overrides may still name them. */
  readonly omitted?: string[];
  /** Why no operation is served. */
  readonly problem?: string;
  /** A read with which a person's account can be tested. */
  readonly probe?: Probe;
}

/** Converts operations to tools in one step, skipping any that fails. */
export function convertOperations(conversion: Conversion): Converted {
  const { document, chosen, isReserved, destinationOf } = conversion;
  const { planned, definitions, skipped, warnings } = planOperations(document, chosen, isReserved);
  const schemas = resolverOf((key) => definitions.get(key));
  const builder = new ToolBuilder(conversion);
  for (const { operation, choice, summary, plan } of planned)
    builder.add(summary, choice, destinationOf(operation), () => ({ ...plan, schemas }));
  return { tools: builder.tools, skipped: [...skipped, ...builder.skipped], warnings };
}

type Shared = Pick<Conversion, "all" | "isReserved" | "checksFormats">;

/** Makes the tools of one API from its planned operations. */
export class ToolBuilder {
  readonly tools: ToolDefinition[] = [];
  readonly skipped: string[] = [];
  readonly #shared: Shared;
  readonly #readers = new Map<string, () => Reader>();

  constructor({ all, isReserved, checksFormats }: Shared) {
    this.#shared = { all, isReserved, checksFormats };
  }

  /** `loadPlan` is called once, when the tool's schema or a request is first needed. */
  add(summary: Summary, choice: Choice, destination: Destination, loadPlan: () => RequestPlan): void {
    let plan: RequestPlan | undefined;
    const planOf = (): RequestPlan => {
      plan ??= loadPlan();
      return plan;
    };
    try {
      if (summary.method === "GET") this.#readers.set(summary.path, () => ({ name: choice.name, plan: planOf() }));
      this.tools.push(this.#toolOf(summary, choice, destination, planOf));
    } catch (error) {
      this.skipped.push(skippedMessage(choice.name, summary, error));
    }
  }

  #toolOf(
    { method, path, description, group, deprecated, argumentWords }: Summary,
    { lostNames, ...settings }: Choice,
    { base, traits, send }: Destination,
    planOf: () => RequestPlan,
  ): ToolDefinition {
    const { all, isReserved, checksFormats } = this.#shared;
    const route = { method, path };
    let shadowing: Shadowing | undefined;
    return sourceTool(
      {
        description,
        group,
        preview: previewedMethods.includes(method)
          ? (args, ctx) => previewByGet(planOf(), this.#readers.get(path)?.(), args, ctx as CallContext)
          : undefined,
        ...withPolicy(method, settings),
        input: inputOf(planOf, checksFormats, (args) => {
          shadowing ??= shadowingOf({ method, path: withWildcards(path, encodedIn(planOf())) }, all);
          return wireIssues(planOf(), args, shadowing, isReserved);
        }),
        async run(args, ctx: CallContext) {
          const plan = planOf();
          const request = buildRequest(plan, args);
          for (const [name, value] of Object.entries(ctx.running.invocation.trace ?? {})) {
            if (!request.headers.has(name)) request.headers.set(name, value);
          }
          return readReply(await send(request, ctx), { plan, args, uri: base + request.path }, ctx);
        },
      },
      { ...traits, lostNames, target: base, route, deprecated, argumentWords },
    );
  }
}

function encodedIn({ parameters }: RequestPlan): string[] {
  return [...parameters.values()].flatMap(({ name, place, isEncoded }) => (isEncoded && place === "path" ? name : []));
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
