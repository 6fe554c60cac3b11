import { type Handler, Hono, type MiddlewareHandler } from "hono";
import type { Gateway } from "../gateway/gateway.ts";
import type { ToolDefinition } from "../model/definition.ts";
import type { Schema } from "../model/schema/types.ts";
import { type HandlerSettings, toolOfHandler } from "../sources/routes/handler.ts";
import { type HonoApp, honoApp, honoListener } from "../sources/routes/hono.ts";
import { type MountOptions, mountRoutes } from "./mounting/routes.ts";

export type { MountOptions };

type Arrived = { raw: Request; arrayBuffer(): Promise<ArrayBuffer> };

type Mountable = HonoApp & {
  all(path: string, handler: (context: { req: Arrived; env: unknown }) => Promise<Response>): unknown;
};

/** Serves MCP from a Hono app, and makes its routes tools, those added later too. */
export function mount(app: Mountable, gateway: Gateway, options: MountOptions = {}): Promise<void> {
  return mountRoutes(honoApp(app), gateway, options, {
    endpoint: (path) => app.all(path, async ({ req }) => gateway.fetch(await unread(req))),
    dashboard: (path) => app.all(`${path}/*`, async ({ req, env }) => gateway.dashboard.fetch(await unread(req), env)),
  });
}

/** Middleware may have read the body, which Hono then keeps. */
async function unread(arrived: Arrived): Promise<Request> {
  if (!arrived.raw.bodyUsed) return arrived.raw;
  const { url, method, headers, signal } = arrived.raw;
  return new Request(url, { method, headers, signal, body: await arrived.arrayBuffer() });
}

/** Makes a tool of a handler that is on no route. Put any middleware that it needs before it. */
export function handlerTool<Input extends Schema>(
  settings: HandlerSettings<Input>,
  ...handlers: (Handler | MiddlewareHandler)[]
): ToolDefinition {
  return toolOfHandler(settings, "hono", (method, pattern) => {
    const app = new Hono();
    for (const handler of handlers) app.on(method, pattern, handler);
    return honoListener(app);
  });
}
