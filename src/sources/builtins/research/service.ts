import type { z } from "zod";
import { publicServices } from "../../../config/sections/web.ts";
import type { ToolTraits } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import { type Download, statusError } from "../shared/http/download.ts";

/** Lets one tool reach the base URL that the operator gave it. A default URL gets no such trust. */
export function reaching(baseUrl: () => string | undefined): ToolTraits {
  return {
    get egress() {
      const url = baseUrl();
      return !url || Object.values<string>(publicServices).includes(url) ? [] : [url];
    },
  };
}

/** A URL under a base, which keeps its own path and query. */
export function endpoint(base: string, path: string, query: Record<string, string | number | undefined>): URL {
  const url = new URL(base);
  if (path) url.pathname = `${url.pathname.replace(/\/$/, "")}/${path}`;
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  return url;
}

/** Parses a reply by its documented shape. Throws on any other, rather than return an empty result. */
export function replyAs<Shape>(shape: z.ZodType<Shape>, { url, bytes }: Download): Shape {
  try {
    return shape.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch (cause) {
    throw new ToolError("UPSTREAM_ERROR", `${new URL(url).host} did not answer as its API documents.`, { cause });
  }
}

/** The failure for a reply's status, with what the operator can do about it. */
export function withAdvice(reply: Download, advice: string): ToolError {
  const { code, message, facts } = statusError(reply);
  return new ToolError(code, `${message.replace(/\.?$/, ".")} ${advice}`, facts);
}
