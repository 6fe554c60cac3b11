import type { RequestListener } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { basePathOf, localPathOf } from "../config/address.ts";
import type { AdminEnv } from "../features/routes.ts";
import { hostRefusal } from "../identity/origin.ts";
import { api } from "./admin/api.ts";
import { securityHeaders } from "./admin/headers.ts";
import { pages } from "./admin/pages.ts";
import type { AdminParts } from "./admin/parts.ts";
import { answerWellKnown } from "./probes.ts";

/** Routes every path but `/mcp` and the probes: the features' public routes, the admin API and the dashboard. */
export async function router(parts: AdminParts): Promise<Hono<AdminEnv>> {
  const app = new Hono<AdminEnv>({ getPath: ({ url }): string => localPathOf(new URL(url).pathname, parts.settings()) })
    // Metadata comes under any host name, and reveals nothing.
    .use(async (c, next) => answerWellKnown(parts, c.req.path) ?? next())
    .use(async (c, next) => {
      const refusal = hostRefusal(c.req.header("host"), parts.settings().server);
      return refusal ? c.text(`${refusal}\n`, 403) : next();
    });
  for (const { publicRoutes } of parts.features.all) if (publicRoutes) app.route("/", await publicRoutes());
  return app
    .use(securityHeaders, async (c, next) =>
      parts.settings().dashboard.enabled
        ? next()
        : c.text(`There is nothing at this path. MCP is served at ${basePathOf(parts.settings())}mcp.\n`, 404),
    )
    .route("/api", await api(parts))
    .route("/", pages(parts));
}

/** The router, for a server of the gateway's own. */
export async function routerListener(parts: AdminParts): Promise<RequestListener> {
  return getRequestListener((await router(parts)).fetch, { overrideGlobalObjects: false });
}
