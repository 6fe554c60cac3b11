import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Host } from "../feature.ts";
import { needs } from "../needs.ts";
import { type AdminEnv, bodyOf, jsonObject, senderOf } from "../routes.ts";
import { listingRoutes } from "./listing-routes.ts";
import { ApprovalService } from "./service.ts";

const approval = z.strictObject({ arguments: jsonObject.optional(), answer: z.string().optional() });
const rejection = z.strictObject({ reason: z.string() });

export function approvalRoutes(parts: Host): Hono<AdminEnv> {
  const actingAs = (c: Context<AdminEnv>): ApprovalService => {
    const caller = parts.directory.callerOfOperator(c.var.operator);
    return new ApprovalService(parts, "dashboard", c.var.actor, { caller, sender: senderOf(c, parts.settings()) });
  };
  return new Hono<AdminEnv>()
    .basePath("/approvals")
    .route("/", listingRoutes(parts))
    .post("/:id/approve", needs("approve"), async (c) =>
      c.json(await actingAs(c).approve(c.req.param("id"), bodyOf(c, approval))),
    )
    .post("/:id/reject", needs("approve"), async (c) =>
      c.json(await actingAs(c).reject(c.req.param("id"), bodyOf(c, rejection))),
    );
}
