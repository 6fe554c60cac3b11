import { z } from "zod";
import { isJsonObject } from "../../../lib/json.ts";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { download, statusError, urlField } from "./http/download.ts";
import { headersField, resultOf } from "./http/result.ts";

const httpRequest: Builtin = (host) =>
  tool({
    name: "http_request",
    description:
      "Send an HTTP request that may change something. Gives the status and the body. Redirects are not followed.",
    input: z
      .strictObject({
        method: z.enum(["POST", "PUT", "PATCH", "DELETE", "GET", "HEAD", "OPTIONS"]),
        url: urlField,
        headers: headersField,
        body: z.unknown().optional().describe("A string is sent as it is, anything else as JSON."),
      })
      .refine(({ method, body }) => !body || !["GET", "HEAD"].includes(method), {
        path: ["body"],
        error: "A GET or HEAD request has no body. Put the values in the URL.",
      }),
    write: true,
    risk: "high",
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ method, url, headers: given, body }, ctx) {
      const headers = new Headers(given);
      const text = ["GET", "HEAD"].includes(method) ? undefined : encode(body, headers);
      // A human approved this URL, and no other.
      const reply = await download(host, ctx, url, { method, headers, body: text, redirect: "manual" });
      return reply.status < 400 ? resultOf(reply, url) : statusError(reply, true);
    },
  });

export default httpRequest;

/** Returns the body's text, and sets its type unless the caller has. */
function encode(body: unknown, headers: Headers): string | undefined {
  if (body == null) return undefined;
  const type = headers.get("content-type");
  if (isJsonObject(body) && type?.toLowerCase().includes("x-www-form-urlencoded")) {
    const pairs = Object.entries(body).flatMap(([name, values]) =>
      [values].flat().map((value): [string, string] => [name, textOf(value)]),
    );
    return new URLSearchParams(pairs).toString();
  }
  // Some clients send an object as its JSON text.
  if (!type && (typeof body !== "string" || isJsonText(body))) headers.set("content-type", "application/json");
  return textOf(body);
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function isJsonText(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}
