import { Readable } from "node:stream";
import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Secrets } from "../../lib/secrets.ts";
import { ToolError } from "../../model/errors.ts";
import { descriptionsOf } from "../../model/schema/descriptions.ts";
import type { Host } from "../feature.ts";
import { limitedTo, signedIn } from "../needs.ts";
import { type AdminEnv, count, isoDate, queryOf, searchText } from "../routes.ts";
import { type CallFilter, CallLog, codeFilters } from "./calls.ts";
import { exportFormats, exportLines } from "./export.ts";
import type { AuditTrail } from "./trail.ts";

const filter = z
  .strictObject({
    q: searchText,
    tool: z.string(),
    caller: z.string(),
    person: z.string(),
    code: z.enum(codeFilters),
    counted: z.stringbool(),
    parent_id: z.string(),
    run_id: z.string(),
    since: isoDate,
    until: isoDate,
    before: z.string(),
  })
  .partial();
const pageQuery = filter.extend({ limit: count(1, 1000).default(50) });
const exportQuery = filter.extend({ format: z.enum(exportFormats).default("jsonl") });

/** A search that has found too few by then answers with where to go on. */
const searchBudgetMs = 100;
const chunkCharacters = 65_536;

export function callRoutes({ store, secrets, registry }: Host, trail: AuditTrail): Hono<AdminEnv> {
  const logFor = (c: Context<AdminEnv>): CallLog => new CallLog(store, limitedTo(c.var.operator, "audit"), secrets);
  return new Hono<AdminEnv>()
    .basePath("/calls")
    .get("/", signedIn, async (c) => {
      const query = queryOf(c, pageQuery);
      await trail.flush();
      return c.json(await logFor(c).page(filterOf(query), query.limit, searchBudgetMs));
    })
    .get("/export", signedIn, async (c) => {
      const { format, ...query } = queryOf(c, exportQuery);
      await trail.flush();
      const chunks = chunksOf(exportLines(logFor(c).all(filterOf(query)), format), secrets);
      return new Response(Readable.toWeb(Readable.from(chunks, { objectMode: false })) as ReadableStream, {
        headers: {
          "content-type": `${format === "csv" ? "text/csv" : "application/jsonl"}; charset=utf-8`,
          "content-disposition": `attachment; filename="calls.${format}"`,
        },
      });
    })
    .get("/:id", signedIn, async (c) => {
      await trail.flush();
      const call = await logFor(c).get(c.req.param("id"));
      if (!call) throw new ToolError("NOT_FOUND", `There is no call "${c.req.param("id")}" in the audit trail.`);
      // A refused call of one's own must not reveal a tool that is out of one's reach.
      const isDescribed = c.var.operator.can.includes("audit") || call.code === null || call.approval_id !== undefined;
      const schema = isDescribed ? registry.catalogue.find(call.tool)?.input.original : undefined;
      return c.json({ ...call, descriptions: schema ? descriptionsOf(schema, call.arguments) : {} });
    });
}

function filterOf({ q, parent_id, run_id, ...same }: z.output<typeof filter>): CallFilter {
  return { ...same, search: q, parentId: parent_id, runId: run_id };
}

async function* chunksOf(lines: AsyncIterable<string>, secrets: Secrets): AsyncGenerator<string> {
  let chunk = "";
  for await (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < chunkCharacters) continue;
    yield secrets.scrub(chunk);
    chunk = "";
  }
  yield secrets.scrub(chunk);
}
