import { type Context, Hono } from "hono";
import { z } from "zod";
import { outcomeRecord } from "../../model/outcome-record.ts";
import { approvalStatuses } from "../../store/tables/approvals.ts";
import type { Host } from "../feature.ts";
import { limitedTo, signedIn } from "../needs.ts";
import { type AdminEnv, count, isoDate, queryOf, searchText } from "../routes.ts";
import { ApprovalListing } from "./listing.ts";
import { voterOf } from "./voter.ts";

const summaryQuery = z
  .strictObject({ q: searchText, caller: z.string(), tool: z.string(), rule: z.string(), mine: z.stringbool() })
  .partial();
const listQuery = summaryQuery
  .extend({
    which: z.enum(["open", "ended", "all"]),
    status: z.preprocess((text) => String(text).split(","), z.array(z.enum(approvalStatuses))),
    since: isoDate,
    until: isoDate,
    after: z.string(),
    limit: count(1, 1_000_000),
    offset: count(0, 1e9),
  })
  .partial();

/** The routes under `/approvals` that only read. */
export function listingRoutes(parts: Host): Hono<AdminEnv> {
  const listingFor = (c: Context<AdminEnv>): ApprovalListing => {
    const caller = parts.directory.callerOfOperator(c.var.operator);
    return new ApprovalListing(parts, voterOf({ caller }, parts.settings().roles));
  };
  return new Hono<AdminEnv>()
    .get("/", signedIn, async (c) => {
      const { q: search, status: statuses, ...filter } = queryOf(c, listQuery);
      const personId = limitedTo(c.var.operator, "approve");
      return c.json(await listingFor(c).list({ ...filter, search, statuses, personId }, c.req.raw.signal));
    })
    .get("/summary", signedIn, async (c) => {
      const { q: search, ...filter } = queryOf(c, summaryQuery);
      const personId = limitedTo(c.var.operator, "approve");
      return c.json(await listingFor(c).summary({ ...filter, search, personId }, c.req.raw.signal));
    })
    .get("/:id", signedIn, async (c) => {
      const { operator } = c.var;
      const { outcome, ...request } = await listingFor(c).get(c.req.param("id"), limitedTo(operator, "approve"));
      // An approver learns whether the call failed, but its result may hold data that their own roles do not reach.
      const isShown = !outcome?.ok || operator.can.includes("manage") || request.person_id === operator.person?.id;
      return c.json({ ...request, outcome: outcome && isShown ? outcomeRecord(outcome) : null });
    });
}
