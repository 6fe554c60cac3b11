import type { Readable } from "node:stream";
import type { Context } from "hono";
import { z } from "zod";
import type { Settings } from "../config/settings.ts";
import type { Operator } from "../identity/directory.ts";
import { peerAddress } from "../identity/peer-address.ts";
import { isJsonObject } from "../lib/json.ts";
import { maxSearchLength } from "../lib/text-search.ts";
import { ToolError } from "../model/errors.ts";
import type { Sender } from "../model/invocation.ts";
import { invalid } from "../model/schema/issues.ts";
import { standardIssues, standardJsonSchema } from "../model/schema/standard.ts";
import type { Actor } from "../store/events.ts";

/** What routes use of Node's request and response. An app built on web requests has neither, and gives stand-ins. */
export interface Connection {
  incoming: Readable & { readonly socket: { readonly remoteAddress?: string } };
  outgoing: { readonly closed: boolean; readonly destroyed: boolean; once(event: "close", then: () => void): unknown };
}

/** What a route knows of its request. The variables are set only for routes of the admin API. */
export interface AdminEnv {
  Bindings: Connection;
  Variables: {
    operator: Operator;
    /** The operator, for the trail of administrative acts. */
    actor: Actor;
    /** The request's JSON object, which is empty when it has no body. */
    body: object;
    /** Looks the request's credential up again, for an answer that stays open. */
    currentOperator: () => Promise<Operator | undefined>;
  };
}

/** The request's body. Throws `INVALID_INPUT` if it does not fit the schema. */
export function bodyOf<Schema extends z.ZodType>(c: Context<AdminEnv>, schema: Schema): z.output<Schema> {
  return checked(schema, c.get("body"));
}

/** Where the request came from, for the audit trail. */
export function senderOf(c: Context<AdminEnv>, { server }: Settings): Sender {
  const { remoteAddress } = c.env.incoming.socket;
  return { address: peerAddress(remoteAddress, c.req.header("x-forwarded-for"), server.trustedProxies) };
}

/** An empty parameter counts as absent. */
export function queryOf<Schema extends z.ZodType>(c: Context, schema: Schema): z.output<Schema> {
  return checked(schema, Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value !== "")));
}

function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (error) throw ToolError.from(invalid(standardIssues(error.issues, standardJsonSchema(schema, "input"))).error);
  return data;
}

/** Passes an object on as it is: a record schema would copy it, and lose a key named `__proto__`. */
export const jsonObject = z.custom<Record<string, unknown>>(isJsonObject, "must be an object");

export const searchText = z.string().max(maxSearchLength);

export const isoDate = z.iso
  .datetime({ offset: true, error: "must be an ISO 8601 time, such as 2026-01-31T09:00:00Z" })
  .transform((text) => new Date(text));

export function count(min: number, max: number): z.ZodCoercedNumber {
  return z.coerce.number().int().min(min).max(max);
}
