import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { App } from "./app.ts";
import { templatesOf } from "./templates.ts";
import { looksLikeTrpc } from "./trpc/router.ts";

/** A Hono app of any environment and version. */
export interface HonoApp {
  readonly routes: readonly { method: string; path: string; handler?: unknown }[];
  fetch(request: Request, env?: never): Response | Promise<Response>;
  /** An `OpenAPIHono` has it. */
  getOpenAPI31Document?(config: { openapi: string; info: { title: string; version: string } }): unknown;
}

export function honoListener(app: HonoApp): RequestListener {
  return getRequestListener((request, env) => app.fetch(request, env as never), { overrideGlobalObjects: false });
}

export function honoApp(app: HonoApp): App {
  return {
    version: () => app.routes.length,
    routes: () =>
      app.routes.flatMap(({ method, path }) => templatesOf(path, "hono").map((one) => ({ method, path: one }))),
    trpcEndpoints: () => app.routes.flatMap(({ path, handler }) => (looksLikeTrpc(path, handler) ? path : [])),
    document: () => app.getOpenAPI31Document?.({ openapi: "3.1.0", info: { title: "", version: "" } }),
    listener: honoListener(app),
  };
}
