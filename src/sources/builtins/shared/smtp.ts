import type { Settings } from "../../../config/settings.ts";
import { messageOf } from "../../../lib/errors.ts";
import { OwnSocket } from "../../../lib/own-sockets.ts";
import { redactedMarker } from "../../../lib/secrets.ts";
import { ToolError } from "../../../model/errors.ts";
import type { BuiltinHost } from "../host.ts";
import { smtpTokens } from "./smtp-oauth.ts";

export type Smtp = NonNullable<Settings["smtp"]>;

export interface Mail {
  to: string | string[];
  cc?: string | string[];
  replyTo?: string;
  subject: string;
  text: string;
}

class LoginError extends ToolError {}

/** Sends one message. A token may have been revoked, so a login that is refused is tried once more with a new one. */
export async function deliver(host: BuiltinHost, smtp: Smtp, mail: Mail, signal: AbortSignal): Promise<object> {
  if (!smtp.oauth) return send(smtp, mail, signal);
  const tokens = smtpTokens(host, smtp.oauth);
  for (let isLast = false; ; isLast = true) {
    const token = await tokens.token();
    try {
      return await send(smtp, mail, signal, token);
    } catch (error) {
      if (error instanceof LoginError) tokens.forget(token);
      if (isLast || !(error instanceof LoginError)) throw error;
    }
  }
}

/** Uses a connection of its own, which ends with `signal`. */
async function send(smtp: Smtp, mail: Mail, signal: AbortSignal, accessToken?: string): Promise<object> {
  const { createTransport } = await import("nodemailer");
  signal.throwIfAborted();
  const { host, port, user, password, from, security = defaultSecurity(smtp) } = smtp;
  const socket = new OwnSocket({ signal }).on("error", () => undefined);
  // Connecting revives a socket that was ended during the look-up.
  socket.once("connect", () => signal.aborted && socket.destroy());
  const transport = createTransport({
    host,
    port,
    socket,
    secure: security === "tls",
    requireTLS: security === "starttls",
    ignoreTLS: security === "none",
    auth: accessToken ? { type: "OAuth2", user, accessToken } : user ? { user, pass: password } : undefined,
    connectionTimeout: 10_000,
    greetingTimeout: 15_000,
  });
  let hasSentBody = false;
  transport.use("stream", ({ message }, done) => {
    message?.processFunc((stream) => stream.once("end", () => (hasSentBody = true)));
    done();
  });
  try {
    const { messageId, accepted, rejected } = await transport.sendMail({ ...mail, from });
    return { message_id: messageId, accepted, ...(rejected?.length ? { rejected } : {}) };
  } catch (error) {
    throw failureOf(error, smtp, hasSentBody);
  } finally {
    socket.destroy();
  }
}

function defaultSecurity({ host, port }: Smtp): Smtp["security"] {
  if (port === 465) return "tls";
  return /^(localhost|127(\.\d+){3}|::1)$/.test(host) ? "none" : "starttls";
}

function failureOf(error: unknown, { oauth }: Smtp, hasSentBody: boolean): ToolError {
  const { code, responseCode } = Object(error);
  const why = messageOf(error);
  if (code === "EAUTH") {
    // A server may quote the command that it refused, which holds the credential in base64.
    const said = why.replace(/[A-Za-z\d+/]{24,}=*/g, redactedMarker);
    return new LoginError("UPSTREAM_ERROR", `Check smtp.user and smtp.${oauth ? "oauth" : "password"}. ${said}`);
  }
  if (code === "ETLS") return new ToolError("UPSTREAM_ERROR", `Check smtp.security. ${why}`);
  if (responseCode >= 500 && (code === "EENVELOPE" || code === "EMESSAGE")) {
    return new ToolError("INVALID_INPUT", `The mail server refused the message. ${why}`);
  }
  if (hasSentBody && !responseCode && code !== "EENVELOPE") {
    return new ToolError("UPSTREAM_ERROR", `The mail server did not confirm the message. ${why}`, {
      outcomeUnknown: true,
    });
  }
  return new ToolError("UPSTREAM_ERROR", `The message was not sent. ${why}`);
}
