import { z } from "zod";
import type { ToolContext } from "../../../model/context.ts";
import { tool } from "../../../model/definition.ts";
import type { Builtin, BuiltinHost } from "../host.ts";
import { download, get, urlField } from "../shared/http/download.ts";
import { noteRest, windowFields } from "./listing.ts";
import { absolute } from "./markup.ts";
import { parseInProcess } from "./parse/pool.ts";

const sitemapRead: Builtin = (host) =>
  tool({
    name: "sitemap_read",
    description:
      "List a site's pages from its sitemap. Gives URLs with their dates, or for an index the further sitemaps.",
    input: z.strictObject({
      url: urlField.describe("A sitemap, or a site's home page."),
      contains: z.string().optional().describe("Only pages with this in their URL."),
      ...windowFields(100, 1000),
    }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, ...window }, ctx) {
      const { pathname, search } = new URL(url);
      const where = pathname === "/" && !search ? await findSitemap(host, ctx, url) : url;
      const file = await get(host, ctx, where, "application/xml, */*;q=0.5");
      const sitemap = await parseInProcess(host, ctx, "sitemap", file, window);
      noteRest(ctx, sitemap, window.offset);
      return { total: sitemap.total, [sitemap.isIndex ? "sitemaps" : "pages"]: sitemap.items };
    },
  });

export default sitemapRead;

/** The sitemap that robots.txt names, or else the one in the usual place. */
async function findSitemap(host: BuiltinHost, ctx: ToolContext, site: string): Promise<string | URL> {
  const robots = await download(host, ctx, new URL("/robots.txt", site));
  const lines = robots.status === 200 ? robots.bytes.toString("utf8", 0, 500 * 1024) : "";
  const named = [...lines.matchAll(/^\uFEFF?sitemap[ \t]*:[ \t]*(\S+)/gim)].flatMap(
    ([, url]) => absolute(url, site) ?? [],
  );
  // Several are listed for the model to choose from, as an index is.
  if (named.length > 1) return robots.url;
  return named[0] ?? new URL("/sitemap.xml", site);
}
