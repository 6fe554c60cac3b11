import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { get, urlField } from "../shared/http/download.ts";
import { parseInProcess } from "./parse/pool.ts";

const pdfRead: Builtin = (host) =>
  tool({
    name: "pdf_read",
    description: "Read the PDF at a URL. Gives its page count and the text of the pages asked for. Scans have no text.",
    input: z.strictObject({
      url: urlField,
      first_page: z.int().min(1).max(100_000).default(1),
      max_pages: z.int().min(1).max(200).default(10),
    }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, first_page, max_pages }, ctx) {
      const file = await get(host, ctx, url, "application/pdf, */*;q=0.5");
      const pdf = await parseInProcess(host, ctx, "pdf", file, { first: first_page, count: max_pages });
      const next = first_page + max_pages;
      if (pdf.pages.every(({ text }) => !text)) ctx.note("These pages hold no text. They may be scanned images.");
      if (next <= pdf.page_count) ctx.note(`For more, call again with first_page ${next}.`);
      return pdf;
    },
  });

export default pdfRead;
