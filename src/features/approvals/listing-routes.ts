import { type Context, Hono } from "hono";
import { z } from "zod";
import { outcomeRecord } from "../../model/outcome-record.ts";
import type { Host } from "../feature.ts";
import { limitedTo, signedIn } from "../needs.ts";
import { type AdminEnv, count, queryOf } from "../routes.ts";
import { ApprovalListing } from "./listing.ts";
import { voterOf } from "./voter.ts";

const filter = z.strictObject({
  which: z.enum(["open", "ended", "all"]).optional(),
  limit: count(1, 1_000_000).optional(),
  offset: count(0, 1e9).optional(),
});

/** The routes under `/approvals` that only read. */
export function listingRoutes(parts: Host): Hono<AdminEnv> {
  const listingFor = (c: Context<AdminEnv>): ApprovalListing => {
    const caller = parts.directory.callerOfOperator(c.var.operator);
    return new ApprovalListing(parts, voterOf({ caller }, parts.settings().roles));
  };
  return new Hono<AdminEnv>()
    .get("/", signedIn, async (c) =>
      c.json(await listingFor(c).list({ ...queryOf(c, filter), personId: limitedTo(c.var.operator, "approve") })),
    )
    .get("/:id", signedIn, async (c) => {
      const { operator } = c.var;
      const { outcome, ...request } = await listingFor(c).get(c.req.param("id"), limitedTo(operator, "approve"));
      // An approver learns whether the call failed, but its result may hold data that their own roles do not reach.
      const isShown = !outcome?.ok || operator.can.includes("manage") || request.person_id === operator.person?.id;
      return c.json({ ...request, outcome: outcome && isShown ? outcomeRecord(outcome) : null });
    });
}
