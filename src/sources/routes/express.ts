import { type IncomingMessage, type RequestListener, type ServerResponse, STATUS_CODES } from "node:http";
import type { App, Route } from "./app.ts";
import { templatesOf } from "./templates.ts";
import { looksLikeTrpc } from "./trpc/router.ts";

/** What Express 4 and 5 keep of each `use` and route. Neither has a public way to list them. */
interface Layer {
  name: string;
  handle: Router;
  route?: { path: unknown; methods: Record<string, boolean>; stack: Layer[] };
  /** Express 5. */
  rawPath?: unknown;
  slash?: boolean;
  /** Express 4. */
  regexp?: RegExp;
  keys?: { name: string | number }[];
}

interface Router {
  stack?: Layer[];
  /** An Express 4 app's router, once it has one. */
  _router?: Router;
  lazyrouter?: unknown;
  /** An Express 5 app's. Express 4 throws on reading it. */
  router?: Router;
}

export type ExpressApp = RequestListener & { mountpath: unknown; parent?: ExpressApp };

export function expressApp(app: ExpressApp, subApps: readonly ExpressApp[] = []): App {
  let stacks: Layer[][] = [];
  let trpcEndpoints: string[] = [];

  function routes(warn: (sentence: string) => void): Route[] {
    if (app.parent)
      throw new Error(
        "the app is mounted in another, whose middleware its tools would skip; give `mount` the outer app, and list this one in `subApps`",
      );
    const found: Route[] = [];
    let mountedApps = 0;
    stacks = [];
    trpcEndpoints = [];
    function walk(router: Router, prefix: string, above: readonly Router[]): void {
      const stack = stackOf(router);
      if (!stack || above.includes(router)) return;
      stacks.push(stack);
      for (const layer of stack) {
        if (layer.name === "mounted_app") mountedApps++;
        if (layer.route) {
          stacks.push(layer.route.stack);
          found.push(...routesOf(layer.route, prefix));
        } else if (stackOf(layer.handle)) {
          const paths = mountPaths(layer);
          if (paths.length === 0)
            warn(
              "a router's path cannot be read, so its routes are no tools; mount it at a string, on Express 4 or 5.3+",
            );
          for (const path of paths.slice(0, 1))
            walk(layer.handle, prefix + path.replace(/\/$/, ""), [...above, router]);
        } else {
          const path = prefix + (mountPaths(layer)[0] ?? "");
          if (looksLikeTrpc(path, layer.handle)) trpcEndpoints.push(path);
        }
      }
    }
    walk(app as Router, "", []);
    for (const subApp of subApps) {
      const prefix = prefixOf(subApp, app);
      if (prefix === undefined) warn("an app in `subApps` is not mounted at a path of this one with `app.use`");
      else walk(subApp as Router, prefix, []);
    }
    if (mountedApps > subApps.length)
      warn("Express hides the routes of an app that is mounted in another; list it in `subApps`");
    return found;
  }

  return {
    routes,
    trpcEndpoints: () => trpcEndpoints,
    // Stacks only grow. An Express 4 app has none until its first route.
    version: () =>
      app.parent ? -1 : stacks.reduce((sum, stack) => sum + stack.length, stackOf(app as Router)?.length ?? 0),
    listener: expressListener(app),
  };
}

/** An error as `http-errors` makes them, and as Express reads any other. */
interface HttpError {
  status?: number;
  statusCode?: number;
  expose?: boolean;
  message?: string;
  stack?: string;
  headers?: Record<string, string>;
}

/**
 * Runs an app with our own final handler. For an error that the app does not handle, Express's sends a page that
 * holds either the stack or no message at all.
 */
export function expressListener(app: RequestListener): RequestListener {
  const handle: (request: IncomingMessage, response: ServerResponse, done: (error?: HttpError) => void) => void = app;
  return (request, response) =>
    handle(request, response, (error) => {
      if (response.headersSent) return void (error && request.socket.destroy());
      const given = error ? [error.status, error.statusCode, response.statusCode] : [404];
      const status = given.find((code = 0) => Number.isInteger(code) && code >= 400 && code < 600) ?? 500;
      const isExposed = error?.expose ?? status < 500;
      // The text of a 500 goes only to the log.
      const message =
        status === 500 ? (error?.stack ?? String(error)) : (isExposed && error?.message) || STATUS_CODES[status];
      for (const name of ["content-encoding", "content-length"]) response.removeHeader(name);
      for (const [name, value] of Object.entries(error?.headers ?? {})) {
        if (/^retry-after$/i.test(name) && /^[ -~]+$/.test(value)) response.setHeader(name, value);
      }
      response.writeHead(status, { "content-type": "text/plain" }).end(String(message));
    });
}

function prefixOf(inner: ExpressApp, outer: ExpressApp): string | undefined {
  if (inner === outer) return "";
  const above = inner.parent && prefixOf(inner.parent, outer);
  const [path] = [inner.mountpath].flat();
  return above === undefined || typeof path !== "string" ? undefined : above + path.replace(/\/$/, "");
}

function stackOf(router: Router): Layer[] | undefined {
  return router.stack ?? (router.lazyrouter ? router._router : router.router)?.stack;
}

function routesOf({ path, methods }: NonNullable<Layer["route"]>, prefix: string): Route[] {
  // `app.all` sets every method, and a router's `all` sets `_all`.
  const names = methods.trace ? ["all"] : Object.keys(methods).map((method) => method.replace("_", ""));
  const patterns = [path].flat(9).filter((pattern) => typeof pattern === "string");
  const paths = patterns.flatMap((pattern) =>
    templatesOf(prefix && pattern === "/" ? prefix : prefix + pattern, "express"),
  );
  return names.flatMap((method) => paths.map((one) => ({ method: method.toUpperCase(), path: one })));
}

function mountPaths({ rawPath, slash, regexp, keys = [] }: Layer): string[] {
  if (!regexp) return slash ? [""] : [rawPath].flat().filter((path) => typeof path === "string");
  // Express 4 keeps only the regular expression that it made of the path.
  const body = /^\^(.*?)\\\/\?\(\?=\\\/\|\$\)/.exec(regexp.source)?.[1];
  const names = keys.values();
  const path = body?.replace(
    /\(\?:(\\\/)?\((?:[^()]|\([^()]*\))*\)\)/g,
    (_whole: string, lead: string = "") => `${lead}:${names.next().value?.name}`,
  );
  return path === undefined ? [] : [path.replace(/\\([/.-])/g, "$1")];
}
