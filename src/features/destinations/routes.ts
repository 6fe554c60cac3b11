import { Hono } from "hono";
import { z } from "zod";
import { needs } from "../needs.ts";
import { type AdminEnv, count, queryOf } from "../routes.ts";
import type { KnownDestinations } from "./known.ts";

const listQuery = z.strictObject({
  caller: z.string().optional(),
  q: z.string().max(500).optional(),
  limit: count(1, 1000).default(100),
  offset: count(0, 1e9).default(0),
});

export function destinationRoutes(known: KnownDestinations): Hono<AdminEnv> {
  return new Hono<AdminEnv>()
    .get("/destinations", needs("audit", "manage"), async (c) => c.json(await known.list(queryOf(c, listQuery))))
    .delete("/destinations/:id", needs("manage"), async (c) => {
      await known.forget(c.req.param("id"), c.var.actor);
      return c.body(null, 204);
    });
}
