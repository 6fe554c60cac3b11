import { z } from "zod";
import { sourceTool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import { type Builtin, type BuiltinHost, missingSetting } from "../host.ts";
import { deliver, type Mail, type Smtp } from "./smtp.ts";

const address = z.string().regex(/^[^\s@<>(),;:"\\]+@[^\s@<>(),;:"\\]+$/, "must be one bare email address");
const addresses = (fewest: number): z.ZodType<string | string[]> =>
  z.union([address, z.array(address).min(fewest).max(50)], "must be an email address, or a list of them");

const sendEmail: Builtin = (host) =>
  sourceTool(
    {
      name: "send_email",
      description: "Send a plain-text email. Gives the message id, and the recipients that the mail server accepted.",
      input: z.strictObject({
        to: addresses(1),
        cc: addresses(0).optional(),
        subject: z.string().regex(/^[^\r\n]+$/, "must be one line"),
        body: z.string().min(1),
        reply_to: address.optional(),
      }),
      write: true,
      risk: "high",
      destinations: ["to", "cc", "reply_to"],
      annotations: { openWorldHint: true },
      // Checked before the approval, so that nobody is asked about mail that cannot be sent.
      permissions: [(_ctx, mail) => Boolean(serverFor(host, mail))],
      run: ({ to, cc, subject, body, reply_to }, ctx) =>
        deliver(host, serverFor(host, { to, cc }), { to, cc, subject, text: body, replyTo: reply_to }, ctx.signal),
    },
    { target: targetOf(host.settings().smtp) },
  );

export default sendEmail;

function targetOf(smtp: Smtp | undefined): string | undefined {
  return smtp && `smtp://${smtp.host}:${smtp.port}`;
}

function serverFor(host: BuiltinHost, { to, cc = [] }: Pick<Mail, "to" | "cc">): Smtp {
  const { smtp } = host.settings();
  if (!smtp) throw missingSetting(host, "smtp", "the mail server's `host`, and a `from` address");
  const barred = [to, cc].flat().filter((recipient) => !isAllowed(recipient, smtp.allowedRecipients));
  if (barred.length === 0) return smtp;
  throw new ToolError("FORBIDDEN", `Nothing was sent: smtp.allowed_recipients lacks ${barred.join(", ")}.`);
}

function isAllowed(recipient: string, allowed: readonly string[] | undefined): boolean {
  const whole = recipient.toLowerCase();
  // Some servers forward `a%elsewhere@here` and `elsewhere!a@here`, so a domain does not cover those.
  const domain = /[%!]/.test(whole) ? undefined : whole.slice(whole.indexOf("@"));
  return allowed?.some((entry) => [whole, domain].includes(entry.toLowerCase())) ?? true;
}
