import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { get, urlField } from "../shared/http/download.ts";
import { parseInProcess } from "./parse/pool.ts";

const webRead: Builtin = (host) =>
  tool({
    name: "web_read",
    description: "Read a web page. Gives its title and its main text as Markdown, without menus. Scripts are not run.",
    input: z.strictObject({
      url: urlField,
      whole_page: z.boolean().default(false).describe("Keep menus, sidebars and comments too."),
    }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, whole_page }, ctx) {
      const page = await get(host, ctx, url, "text/html, */*;q=0.5");
      const article = await parseInProcess(host, ctx, "article", page, { wholePage: whole_page });
      if (!article.text) ctx.note("The page has no text. It may need JavaScript to show any.");
      return { url: page.url, ...article };
    },
  });

export default webRead;
