import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Host } from "../feature.ts";
import { signedIn } from "../needs.ts";
import { type AdminEnv, bodyOf, jsonObject, senderOf } from "../routes.ts";
import { grantRoutes } from "./grants/routes.ts";
import { listingRoutes } from "./listing-routes.ts";
import { ApprovalService } from "./service.ts";

const revision = z.int().min(0);
const grant = z
  .strictObject({ for_s: z.number(), uses: z.number().optional(), when: z.string().optional() })
  .transform(({ for_s, ...terms }) => ({ forSeconds: for_s, ...terms }));
const approval = z.strictObject({
  arguments: jsonObject.optional(),
  answer: z.string().optional(),
  revision: revision.optional(),
  grant: grant.optional(),
});
const rejection = z.strictObject({ reason: z.string(), revision: revision.optional() });
const bulk = z.strictObject({
  ids: z.array(z.string().max(100)).min(1).max(1000),
  action: z.enum(["approve", "reject"]),
  reason: z.string().optional(),
  revisions: z.record(z.string(), revision).optional(),
});

/** A rule may let the requester decide without the `approve` ability, so the service checks each vote. */
export function approvalRoutes(parts: Host): Hono<AdminEnv> {
  const actingAs = (c: Context<AdminEnv>): ApprovalService => {
    const caller = parts.directory.callerOfOperator(c.var.operator);
    return new ApprovalService(parts, "dashboard", c.var.actor, { caller, sender: senderOf(c, parts.settings()) });
  };
  return new Hono<AdminEnv>()
    .route("/approvals", listingRoutes(parts))
    .route("/grants", grantRoutes(parts))
    .post("/approvals/decide", signedIn, async (c) => c.json({ results: await actingAs(c).decideAll(bodyOf(c, bulk)) }))
    .post("/approvals/:id/approve", signedIn, async (c) =>
      c.json(await actingAs(c).approve(c.req.param("id"), bodyOf(c, approval))),
    )
    .post("/approvals/:id/reject", signedIn, async (c) =>
      c.json(await actingAs(c).reject(c.req.param("id"), bodyOf(c, rejection))),
    );
}
