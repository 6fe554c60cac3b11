import { createHash } from "node:crypto";
import { z } from "zod";
import type { Settings } from "../../../config/settings.ts";
import { didYouMean } from "../../../lib/suggest.ts";
import { webhookSignature } from "../../../lib/webhook-signature.ts";
import { sourceTool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import { type Builtin, type BuiltinHost, missingSetting } from "../host.ts";
import { download, statusError } from "./http/download.ts";

const sendWebhook: Builtin = (host) =>
  sourceTool(
    {
      name: "send_webhook",
      description: `Post a JSON payload to a webhook that the operator set up. Gives its status and reply.${choices(host)}`,
      input: z.strictObject({
        webhook: z.string().optional().describe("Its name. Optional when there is only one."),
        payload: z.record(z.string(), z.unknown()),
      }),
      write: true,
      risk: "high",
      // The operator chose each webhook.
      destinations: [],
      annotations: { openWorldHint: true },
      // Checked before the approval, so that nobody is asked about a call that cannot be made.
      permissions: [(_ctx, { webhook }) => Boolean(webhookNamed(host, webhook))],
      async run({ webhook, payload }, ctx) {
        const chosen = webhookNamed(host, webhook);
        const body = JSON.stringify(payload);
        const signed = chosen.secret ? webhookSignature(ctx.callId, body, chosen.secret) : {};
        const headers = new Headers({ "content-type": "application/json", ...signed });
        for (const [header, value] of Object.entries(chosen.headers)) headers.set(header, value);
        const reply = await download(host, ctx, chosen.url, { method: "POST", headers, body, redirect: "manual" });
        if (reply.status >= 300) return statusError(reply, true);
        return {
          webhook: chosen.name,
          status: reply.status,
          reply: reply.bytes.toString("utf8", 0, 2000) || undefined,
        };
      },
    },
    {
      get egress() {
        return Object.values(host.settings().webhooks).map(({ url }) => url);
      },
      // A digest, since a webhook's URL is often its credential.
      get target() {
        const urls = Object.entries(host.settings().webhooks).map(([name, { url }]) => [name, url]);
        return `webhooks ${createHash("sha256").update(JSON.stringify(urls)).digest("hex").slice(0, 16)}`;
      },
    },
  );

export default sendWebhook;

function webhookNamed(host: BuiltinHost, wanted: string | undefined): Settings["webhooks"][string] & { name: string } {
  const webhooks = new Map(Object.entries(host.settings().webhooks));
  const names = [...webhooks.keys()];
  const off = host.config().off.filter(({ section }) => section === "webhooks");
  const unset = off.find(({ name }) => name === wanted);
  if (unset) throw new ToolError("INVALID_INPUT", `\`webhooks.${wanted}\` is off because ${unset.message}.`);
  if (names.length === 0) throw missingSetting(host, "webhooks", "a name and a `url` for each webhook");
  const name = wanted ?? (names.length + off.length === 1 ? names[0] : undefined);
  if (name === undefined) throw new ToolError("INVALID_INPUT", `Name a webhook: ${names.join(", ")}.`);
  const chosen = webhooks.get(name);
  if (chosen) return { ...chosen, name };
  throw new ToolError("NOT_FOUND", `There is no webhook "${name}"${didYouMean(name, names) || "."}`);
}

function choices(host: BuiltinHost): string {
  const named = Object.entries(host.settings().webhooks).map(([name, { description }]) =>
    description ? `${name} (${description})` : name,
  );
  return named.length > 0 ? ` Webhooks: ${named.join("; ")}.` : "";
}
