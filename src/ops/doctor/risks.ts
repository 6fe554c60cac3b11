import type { Config } from "../../config/load.ts";
import { isWithin } from "../../isolation/paths/links.ts";
import { trustsAnyCertificate } from "../../lib/postgres/tls.ts";
import { type Finding, warn } from "./finding.ts";

/** Set-ups that work, but let more through than their author may think. */
export function risksIn({ settings }: Config): Finding[] {
  const { auth, mcpProvider, server, telemetry, workspace, databases, knowledge, mcpServers, store } = settings;
  const isPublic = Boolean(server.publicUrl) || !/^(localhost|127\.[\d.]+|::1)$/.test(server.host);
  const anonymous = auth.maxTier === "read" && auth.unauthenticatedTier !== "none" ? "read" : auth.unauthenticatedTier;
  const inWorkspace = [...Object.values(databases).map(({ url }) => url), knowledge ?? ""].filter(
    (path) => workspace && isWithin(workspace, path),
  );
  const risks: (false | Finding)[] = [
    (anonymous === "read_write" || anonymous === "admin") &&
      warn(
        "auth",
        "Callers without a token can write. Set auth.unauthenticated_tier to read or none, and give writers tokens.",
      ),
    anonymous === "read" &&
      isPublic &&
      warn("auth", "Anyone who reaches the gateway can use every read tool. Set auth.unauthenticated_tier to none."),
    mcpProvider.autoApprove &&
      warn(
        "approvals",
        "Gated tools run for every MCP caller without a human. Turn mcp_provider.auto_approve off, and lift single gates with hitl_mode: none.",
      ),
    isPublic &&
      !server.publicUrl?.startsWith("https:") &&
      warn(
        "server",
        "Tokens cross the network in the clear. Put a TLS proxy in front, and set server.public_url to its https address.",
      ),
    isPublic &&
      telemetry.metrics &&
      !telemetry.metricsToken &&
      warn("telemetry", "/metrics names your tools to anyone. Set telemetry.metrics_token."),
    ...[...Object.entries({ store, helpdesk: settings.helpdesk ?? {} }), ...Object.entries(databases)].map(
      ([name, { url = "" }]) =>
        trustsAnyCertificate(url) &&
        warn(name, "Its sslmode accepts any certificate. Use sslmode=verify-full, with sslrootcert for your own CA."),
    ),
    ...inWorkspace.map((path) =>
      warn("workspace", `${path} is inside the workspace, where a tool could replace it. Move it out.`),
    ),
    ...mcpServers.map(
      ({ name, trustAnnotations, pin }) =>
        trustAnnotations &&
        !pin &&
        warn(name, "It says for itself which of its tools only read, and may change its mind. Set pin: true on it."),
    ),
  ];
  return risks.filter((risk) => risk !== false);
}
