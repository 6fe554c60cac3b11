import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { get, urlField } from "../shared/http/download.ts";
import { noteRest, windowFields } from "./listing.ts";
import { parseInProcess } from "./parse/pool.ts";

const feedRead: Builtin = (host) =>
  tool({
    name: "feed_read",
    description: "Read an RSS, Atom or JSON feed, for a site's news. Gives each item's title, URL, date and summary.",
    input: z.strictObject({ url: urlField, ...windowFields(20, 200) }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, ...window }, ctx) {
      const file = await get(host, ctx, url, "application/atom+xml, application/rss+xml, */*;q=0.5");
      const feed = await parseInProcess(host, ctx, "feed", file, window);
      noteRest(ctx, feed, window.offset);
      return feed;
    },
  });

export default feedRead;
