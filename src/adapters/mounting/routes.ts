import { z } from "zod";
import { basePathOf } from "../../config/address.ts";
import { sourceName } from "../../config/fields.ts";
import { operationRules } from "../../config/sections/apis.ts";
import type { Settings } from "../../config/settings.ts";
import { coreOf, type Gateway } from "../../gateway/gateway.ts";
import { callable, checkOptions, type Rule, record } from "../../model/options.ts";
import type { App } from "../../sources/routes/app.ts";
import { appDestination, type MoreHeaders } from "../../sources/routes/destination.ts";
import { routeSource } from "../../sources/routes/source.ts";
import type { RouteRules } from "../../sources/routes/tools.ts";
import { isTrpcRouter, type TrpcRouters, withProcedures } from "../../sources/routes/trpc/router.ts";

export interface MountOptions extends RouteRules {
  /** Where the app serves MCP. Default `/mcp`. With `false` it does not, and `gateway.listen` may. */
  readonly path?: string | false;
  /**
   * Where the app serves the dashboard, the admin API, sign-in and the OAuth server, such as `/toolkeep`. MCP is then at
   * `/toolkeep/mcp`, and `server.public_url` must end in this path.
   */
  readonly dashboard?: string;
  /** The app's OpenAPI document, or a function that gives it, for the schemas and descriptions of its routes. */
  readonly openapi?: object | (() => object);
  readonly headers?: MoreHeaders;
  /** tRPC routers, by the path at which the app serves each. Fastify's are found without it, unless it is `false`. */
  readonly trpc?: TrpcRouters | false;
}

const fits =
  (schema: z.ZodType, what: string): Rule =>
  (value) =>
    schema.safeParse(value).success ? undefined : `must be ${what}`;
const listOfRules = fits(operationRules, "a list of names, globs or { name, tag, method, path }");

const rules: Readonly<Record<keyof MountOptions, Rule>> = {
  path: fits(z.union([z.string().startsWith("/"), z.literal(false)]), "a path such as /mcp, or false"),
  dashboard: fits(z.string().regex(/^(\/[\w-][\w.~-]*)+$/), "a path such as /toolkeep"),
  prefix: fits(sourceName(), "1 to 32 letters, digits, dashes or underscores"),
  include: listOfRules,
  exclude: listOfRules,
  refine: record,
  openapi: (value) => callable(value) && record(value),
  headers: callable,
  trpc: fits(
    z.union([z.record(z.string().startsWith("/"), z.custom(isTrpcRouter)), z.literal(false)]),
    'tRPC 11 routers by their paths, as in { "/trpc": appRouter }, or false',
  ),
};

/** How a framework adds the gateway's own routes. Both take every method, and so never become tools. */
export interface Serving {
  /** Has `gateway.handler` or `gateway.fetch` answer at this path. */
  endpoint(path: string): unknown;
  /** Has `gateway.dashboard` answer at this path and below it. */
  dashboard(path: string): unknown;
}

/** Makes an app's routes the gateway's tools, and adds the gateway's own routes to the app. */
export async function mountRoutes(app: App, gateway: Gateway, options: MountOptions, serve: Serving): Promise<void> {
  // A misspelt `exclude` would otherwise publish the routes that it was meant to keep back.
  checkOptions("mount", options, rules, []);
  const { dashboard, prefix: name = "app", openapi, headers } = options;
  const core = coreOf(gateway);
  if (core.sources.statuses().some((source) => source.kind === "routes" && source.name === name))
    throw new Error(`This gateway has the routes of "${name}" already. Give each app a prefix of its own.`);
  const document = openapi ? (): unknown => (typeof openapi === "function" ? openapi() : openapi) : app.document;
  const destination = appDestination(name, app.listener, () => core.settings().limits.fetchBytes, headers);
  const around = { log: core.log, destination, beforeRead: core.registry.beforeRead };
  for (const path of endpointPaths(options, core.settings())) serve.endpoint(path);
  if (dashboard) serve.dashboard(dashboard);
  const served = await withProcedures(app, options.trpc ?? {});
  await core.sources.add(routeSource(name, { ...served, document }, options, around));
}

/** Where the app serves MCP, and the metadata that clients look for at the root of its host. */
function endpointPaths({ path, dashboard }: MountOptions, settings: Settings): Set<string> {
  if (!dashboard) return new Set(path === false ? [] : [path ?? "/mcp"]);
  const base = basePathOf(settings).slice(0, -1);
  if (!base.endsWith(dashboard)) {
    const example = new URL(dashboard, settings.server.publicUrl ?? "http://localhost:3000");
    throw new Error(`Set server.public_url to where people reach the dashboard, such as ${example}.`);
  }
  const metadata = [`oauth-authorization-server${base}`, `oauth-protected-resource${base}/mcp`];
  const mcp = path === false ? [] : [`${dashboard}/mcp`, path ?? []].flat();
  return new Set([...mcp, ...metadata.map((name) => `/.well-known/${name}`)]);
}
