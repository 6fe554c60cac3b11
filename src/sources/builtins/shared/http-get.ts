import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { download, statusError, urlField } from "./http/download.ts";
import { headersField, resultOf } from "./http/result.ts";

const httpGet: Builtin = (host) =>
  tool({
    name: "http_get",
    description: "Fetch a URL with GET, for an API or a raw file. Gives the status and the body, parsed if it is JSON.",
    input: z.strictObject({ url: urlField, headers: headersField }),
    destinations: ["url"],
    annotations: { openWorldHint: true },
    async run({ url, headers }, ctx) {
      const reply = await download(host, ctx, url, { headers });
      return reply.status < 400 ? resultOf(reply, url) : statusError(reply);
    },
  });

export default httpGet;
