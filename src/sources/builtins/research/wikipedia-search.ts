import { z } from "zod";
import { sourceTool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { Builtin } from "../host.ts";
import { download, expectSuccess } from "../shared/http/download.ts";
import { noteRest, windowFields } from "./listing.ts";
import { plainText } from "./markup.ts";
import { endpoint, reaching, replyAs, withAdvice } from "./service.ts";

const answer = z.union([
  z.object({ error: z.object({ code: z.string(), info: z.string() }) }),
  z.object({
    query: z.object({
      searchinfo: z.object({ totalhits: z.number().optional(), suggestion: z.string().optional() }).default({}),
      search: z.array(z.object({ title: z.string(), snippet: z.string().default("") })),
    }),
  }),
]);

const wikipediaSearch: Builtin = (host) =>
  sourceTool(
    {
      name: "wikipedia_search",
      description: "Search Wikipedia. Gives the title, URL and a snippet of each article that matches.",
      input: z.strictObject({
        query: z.string().trim().min(1).max(300),
        language: z
          .string()
          .regex(/^[a-z][a-z-]{0,14}[a-z]$/, "must be a language code, such as de")
          .default("en"),
        ...windowFields(5, 50),
      }),
      annotations: { openWorldHint: true },
      async run({ query, language, limit, offset }, ctx) {
        const { web } = host.settings();
        const api = endpoint(web.wikipediaUrl.replace("{language}", language), "", {
          action: "query",
          list: "search",
          srsearch: query,
          srlimit: limit,
          sroffset: offset,
          srprop: "snippet",
          format: "json",
          formatversion: 2,
        });
        const fetched = await download(host, ctx, api, { headers: { accept: "application/json" } });
        if ([403, 429].includes(fetched.status) && !web.contact) {
          const advice = "Wikipedia limits clients that give no contact: set web.contact to an email address or a URL.";
          return withAdvice(fetched, advice);
        }
        const reply = replyAs(answer, expectSuccess(fetched));
        if ("error" in reply) return refusal(reply.error);
        const { search, searchinfo } = reply.query;
        const items = await Promise.all(
          search.map(async ({ title, snippet }) => ({
            title,
            url: articleUrl(api, title),
            snippet: await plainText(snippet),
          })),
        );
        const total = searchinfo.totalhits ?? offset + items.length;
        noteRest(ctx, { total, items }, offset);
        return { total, results: items, did_you_mean: searchinfo.suggestion };
      },
    },
    reaching(() => host.settings().web.wikipediaUrl),
  );

export default wikipediaSearch;

function articleUrl(api: URL, title: string): string {
  return `${api.origin}/wiki/${encodeURIComponent(title.replaceAll(" ", "_")).replace(/%2F|%3A/g, decodeURIComponent)}`;
}

/** MediaWiki reports errors under status 200. */
function refusal({ code, info }: { code: string; info: string }): ToolError {
  const message = `Wikipedia refused the search (${code}): ${info}`;
  if (code === "ratelimited") return new ToolError("RATE_LIMITED", message, { retryAfterSeconds: 60 });
  return new ToolError(/too-long|too-large|syntax|badvalue/.test(code) ? "INVALID_INPUT" : "UPSTREAM_ERROR", message);
}
