// What the manual's shorter snippets take for granted.
import type * as toolkeep from "toolkeep";
import type * as zod from "zod";

declare global {
  const z: typeof zod.z;
  const tool: typeof toolkeep.tool;
  const resource: typeof toolkeep.resource;
  const service: typeof toolkeep.service;
  const createGateway: typeof toolkeep.createGateway;
  const ToolError: typeof toolkeep.ToolError;
  const gateway: toolkeep.Gateway;
  const authenticate: toolkeep.Authenticate;
  const prompt: typeof toolkeep.prompt;
  const mount: typeof import("toolkeep/express").mount;

  // A reader's own app.
  const app: import("express").Express;
  const expressApp: import("express").Express;
  const appRouter: import("@trpc/server").AnyRouter;
  const honoApp: import("hono").Hono;
  const requireStaff: import("express").RequestHandler;
  const refundHandler: import("express").RequestHandler;
  class BillingClient {
    constructor(...settings: unknown[]);
  }
  function keyFor(user: string): string;
  function importFrom(shop: string): Promise<number>;
  function idsStartingWith(typed: string): string[];
  function getOrder(id: string | undefined): object;
}
