import { messageOf } from "../../../lib/errors.ts";
import type { App, Procedure, Route, TrpcRouter } from "../app.ts";

interface RouterDefinition {
  /** By dotted name. A lazy router's are added when it has loaded. */
  readonly procedures: Readonly<Record<string, { _def: Pick<Procedure, "type" | "inputs" | "meta"> }>>;
  readonly lazy?: Readonly<Record<string, { load(): Promise<void> }>>;
  readonly _config: { transformer: Procedure["transformer"]; pathSeparator?: string };
}

/** By the path at which the app serves each. */
export type TrpcRouters = Readonly<Record<string, TrpcRouter>>;

export function isTrpcRouter(value: unknown): value is TrpcRouter {
  const { procedures, _config } = Object(Object(value)._def);
  return typeof procedures === "object" && typeof _config?.transformer?.input?.serialize === "function";
}

/**
 * Adds the procedures of an app's tRPC routers to its routes: those that are given, and those that the app reveals.
 * With `false` it adds none. Either way, no other route's tool can reach a procedure.
 */
export async function withProcedures(app: App, given: TrpcRouters | false): Promise<App> {
  const routers = new Map<string, RouterDefinition>();
  const failures: string[] = [];
  let changes = 0;

  async function add(path: string, router: TrpcRouter): Promise<void> {
    const endpoint = endpointOf(path);
    if (routers.has(endpoint)) return;
    const definition = router._def as RouterDefinition;
    routers.set(endpoint, definition);
    changes++;
    if (given) failures.push(...(await loadLazyRouters(definition)));
    changes++;
  }

  function routes(warn: (sentence: string) => void): Route[] {
    const own = app.routes(warn);
    for (const failure of failures) warn(failure);
    const seeming = [
      ...(app.trpcEndpoints?.() ?? []),
      ...own.map(({ path }) => path).filter((path) => looksLikeTrpc(path)),
    ];
    const endpoints = new Set([...routers.keys(), ...seeming.map(endpointOf)]);
    for (const path of endpoints) {
      const option = `trpc: { "${path || "/"}": appRouter }`;
      if (given && !routers.has(path))
        warn(`the tRPC router at ${path || "/"} cannot be read from the app; give \`mount\` the option ${option}`);
    }
    // The route that serves a router would reach every procedure, past its tier and its gate.
    const servesRouter = ({ path }: Route): boolean => [...endpoints].some((at) => path.startsWith(`${at}/{`));
    return [
      ...own.map((route) => (servesRouter(route) ? { ...route, isHidden: true } : route)),
      ...[...endpoints].flatMap(hiddenRoutesAt),
      ...[...routers].flatMap(([endpoint, router]) => (given ? routesOf(router, endpoint, warn) : [])),
    ];
  }

  const loading = Object.entries(given || {}).map(([path, router]) => add(path, router));
  app.onTrpcRouter?.(add);
  await Promise.all(loading);
  return { ...app, routes, version: () => app.version() + changes };
}

/** Whether a handler is tRPC's, whose router is hidden in its closure. A bundler may have renamed what it calls. */
export function looksLikeTrpc(path: string, handler?: unknown): boolean {
  return /\/trpc\/?(\*|\{\*?\w+\})?$/.test(path) || /\b(nodeHTTP|fetch)RequestHandler\b/.test(String(handler));
}

/** A router that is middleware has no route, yet `/{section}/{page}` could reach it. It answers at any depth. */
function hiddenRoutesAt(endpoint: string): Route[] {
  return ["GET", "POST"].map((method) => ({ method, path: `${endpoint}/{*procedure}`, isHidden: true }));
}

/** Without a last slash, wildcard or parameter. */
function endpointOf(path: string): string {
  return path.replace(/\/(\*\w*|\{\*?\w+\})?$/, "");
}

/** Loading one may reveal others. Gives a sentence for each that fails. */
async function loadLazyRouters({ lazy = {} }: RouterDefinition): Promise<string[]> {
  const tried = new Set<string>();
  const failures: string[] = [];
  for (;;) {
    const name = Object.keys(lazy).find((key) => !tried.has(key));
    if (name === undefined) return failures;
    tried.add(name);
    await lazy[name]?.load().catch((error: unknown) => {
      failures.push(`the lazy tRPC router ${name} is skipped, since it failed to load: ${messageOf(error)}`);
    });
  }
}

function routesOf({ procedures, _config }: RouterDefinition, endpoint: string, warn: (text: string) => void): Route[] {
  const { transformer, pathSeparator = "." } = _config;
  return Object.entries(procedures).flatMap(([name, { _def: definition }]) => {
    const { type, inputs, meta } = definition;
    if (type !== "query" && type !== "mutation") {
      warn(`${name} is skipped: it is a tRPC ${type}, and a tool gives one answer`);
      return [];
    }
    const path = `${endpoint}/${name.split(".").map(encodeURIComponent).join(pathSeparator)}`;
    return { method: type === "query" ? "GET" : "POST", path, procedure: { name, type, inputs, meta, transformer } };
  });
}
