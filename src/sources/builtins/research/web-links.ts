import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { get, urlField } from "../shared/http/download.ts";
import { containing, noteRest, windowFields, windowOf } from "./listing.ts";
import { parseInProcess } from "./parse/pool.ts";

const webLinks: Builtin = (host) =>
  tool({
    name: "web_links",
    description: "List the links on a web page, to find what to read next. Gives each URL once, with its text.",
    input: z.strictObject({
      url: urlField,
      contains: z.string().optional().describe("Only links with this in their URL or text."),
      same_site: z.boolean().default(false),
      ...windowFields(100, 1000),
    }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, contains, same_site, ...window }, ctx) {
      const page = await get(host, ctx, url, "text/html");
      const site = new URL(page.url).host;
      const wanted = (await parseInProcess(host, ctx, "links", page, undefined)).filter(
        (link) => containing(contains, `${link.url} ${link.text}`) && (!same_site || new URL(link.url).host === site),
      );
      const listing = windowOf(wanted, window);
      noteRest(ctx, listing, window.offset);
      return { total: listing.total, links: listing.items };
    },
  });

export default webLinks;
