import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Person } from "../../identity/people.ts";
import { ToolError } from "../../model/errors.ts";
import type { Host } from "../feature.ts";
import { needs, signedIn } from "../needs.ts";
import { type AdminEnv, bodyOf, jsonObject, queryOf } from "../routes.ts";
import { Connections } from "./service.ts";

const pasted = z.strictObject({ fields: jsonObject });
const filter = z.object({ source: z.string().optional(), email: z.string().optional() });

/** `/api/me/connections`, where people manage their own accounts, and `/api/connections`, where managers see all. */
export function connectionRoutes(host: Host): Hono<AdminEnv> {
  const { accounts, people } = host;
  const connections = new Connections(host);

  async function revoke(c: Context<AdminEnv>, source: string, person: Person | undefined): Promise<Response> {
    if (person && (await connections.revoke(source, person, c.var.actor))) return c.body(null, 204);
    throw new ToolError("NOT_FOUND", `There is no such account at ${source}.`);
  }

  return new Hono<AdminEnv>()
    .get("/me/connections", signedIn, async (c) => {
      const { person } = c.var.operator;
      return c.json(person ? await connections.ofPerson(person.id, [...accounts.entries.keys()]) : []);
    })
    .put("/me/connections/:source", signedIn, async (c) => {
      const [person, source] = [personOf(c), c.req.param("source")];
      await connections.prepare(source, bodyOf(c, pasted).fields)(person, c.var.actor);
      return c.json((await connections.ofPerson(person.id, [source]))[0]);
    })
    .post("/me/connections/:source/test", signedIn, async (c) =>
      c.json(await connections.test(c.req.param("source"), personOf(c).id)),
    )
    .delete("/me/connections/:source", signedIn, (c) => revoke(c, c.req.param("source"), personOf(c)))
    .get("/connections", needs("manage"), async (c) => c.json(await connections.stored(queryOf(c, filter))))
    .delete("/connections/:source/:personId", needs("manage"), async (c) =>
      revoke(c, c.req.param("source"), await people.find(c.req.param("personId"))),
    );
}

function personOf(c: Context<AdminEnv>): Person {
  const { person } = c.var.operator;
  if (person) return person;
  throw new ToolError("FORBIDDEN", "Accounts belong to people, and this operator's token has no owner.");
}
