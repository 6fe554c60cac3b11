import type { RequestListener } from "node:http";
import type { Gateway } from "../../gateway/gateway.ts";
import { type ExpressApp, expressApp } from "../../sources/routes/express.ts";
import { type MountOptions, mountRoutes } from "./routes.ts";

export type Express = ExpressApp & {
  all(path: string, handler: RequestListener): unknown;
  use(path: string, handler: RequestListener): unknown;
};

export interface ExpressOptions extends MountOptions {
  /** The apps that are mounted in this one with `app.use`, whose routes Express hides. Routers need no mention. */
  readonly subApps?: readonly ExpressApp[];
}

/** Serves MCP from an Express 4 or 5 app, and makes its routes tools, those added later too. */
export async function mountExpress(
  app: Express,
  gateway: Gateway,
  { subApps, ...options }: ExpressOptions = {},
): Promise<void> {
  if (!("mountpath" in app))
    throw new TypeError("mount takes the Express app, not a router. It finds the app's routers itself.");
  await mountRoutes(expressApp(app, subApps), gateway, options, {
    endpoint: (path) => app.all(path, gateway.handler),
    dashboard: (path) => app.use(path, gateway.dashboard.handler),
  });
}
