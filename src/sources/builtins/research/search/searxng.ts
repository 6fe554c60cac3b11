import { z } from "zod";
import { ToolError } from "../../../../model/errors.ts";
import { missingSetting } from "../../host.ts";
import { download, expectSuccess } from "../../shared/http/download.ts";
import { endpoint, replyAs, withAdvice } from "../service.ts";
import type { Provider } from "./provider.ts";

const text = z.string().nullish();
const answer = z.object({
  results: z.array(z.object({ url: text, title: text, content: text, publishedDate: text })),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});

export const searxng: Provider = async (host, ctx, { url }, { query, page, recency }) => {
  if (!url) throw missingSetting(host, "web_search.url", "the address of your SearXNG");
  const asked = { q: query, format: "json", pageno: page, time_range: recency };
  // For `!!bang` queries it redirects to another site.
  const reply = await download(host, ctx, endpoint(url.replace(/\/search\/?$/, ""), "search", asked), {
    redirect: "manual",
    // Its limiter refuses a request that lacks any of these. `format` still makes the answer JSON.
    headers: {
      accept: "application/json, text/html;q=0.9",
      "accept-encoding": "gzip, deflate",
      "accept-language": "*",
    },
  });
  if (reply.status === 429) {
    const advice =
      "SearXNG's limiter allows only a few JSON searches an hour. Add Toolkeep's address to botdetection.ip_lists.pass_ip in its limiter.toml.";
    throw withAdvice(reply, advice);
  }
  if (reply.status === 403) {
    throw new ToolError("UPSTREAM_ERROR", "SearXNG answered 403. Add json to search.formats in its settings.yml.");
  }
  const { results, unresponsive_engines: silent } = replyAs(answer, expectSuccess(reply));
  if (results.length === 0 && silent.length > 0) {
    const engines = silent.map((engine) => engine.join(": ")).join(", ");
    ctx.note(`Some of SearXNG's engines did not answer, so there may be results after all (${engines}).`);
  }
  return results.flatMap(({ url, title, content, publishedDate }) =>
    url ? { title: title ?? url, url, snippet: content || undefined, published: publishedDate?.slice(0, 10) } : [],
  );
};
