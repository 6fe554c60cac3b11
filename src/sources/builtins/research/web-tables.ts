import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { get, urlField } from "../shared/http/download.ts";
import { noteRest, windowFields, windowOf } from "./listing.ts";
import { parseInProcess } from "./parse/pool.ts";

const webTables: Builtin = (host) =>
  tool({
    name: "web_tables",
    description: "Get the tables on a web page as data. Gives each one's title, headers and rows of text.",
    input: z.strictObject({ url: urlField, ...windowFields(10, 100) }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, ...window }, ctx) {
      const page = await get(host, ctx, url, "text/html");
      const listing = windowOf(await parseInProcess(host, ctx, "tables", page, undefined), window);
      noteRest(ctx, listing, window.offset);
      return { total: listing.total, tables: listing.items };
    },
  });

export default webTables;
