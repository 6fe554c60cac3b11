import { z } from "zod";
import { httpUrl } from "../fields.ts";

export const serverSections = {
  server: z
    .strictObject({
      host: z.string().min(1).default("127.0.0.1").describe("The address to listen on."),
      port: z.int().min(0).max(65535).default(7337).describe("0 takes any free port."),
      publicUrl: httpUrl()
        .optional()
        .describe("Where clients reach the gateway, when that is through a proxy or by a name."),
      allowedHosts: z
        .array(z.string().regex(/^[\w.-]+$/, "must be a host name with no port, such as toolkeep.internal"))
        .default([])
        .describe(
          "Further names by which it is reached. `localhost`, addresses and the host of `public_url` always are.",
        ),
      allowedOrigins: z
        .array(
          z.string().regex(/^[a-z][\w+.-]*:\/\/[^\s/*?#@]+\/?$/i, "must be an origin, such as https://app.example.com"),
        )
        .default([])
        .describe("Web origins whose pages may call the MCP endpoint."),
      trustedProxies: z
        .int()
        .min(0)
        .default(0)
        .describe("How many proxies stand in front. A caller's address is then read from `X-Forwarded-For`."),
      stopDelaySeconds: z
        .number()
        .min(0)
        .max(3600)
        .default(0)
        .describe(
          "How long `serve` goes on serving after SIGTERM, with `/readyz` at 503, for a load balancer to notice.",
        ),
      drainSeconds: z.number().min(0).max(86_400).default(10).describe("How long shutdown waits for calls in flight."),
    })
    .prefault({})
    .describe("The HTTP server."),
  mcpProvider: z
    .strictObject({
      exposeTools: z.boolean().default(true).describe("Publish the tools over MCP."),
      exposeAgent: z.boolean().default(true).describe("Publish the agent, where one is configured."),
      exposeSkills: z.boolean().default(true).describe("Publish the skills."),
      autoApprove: z.boolean().default(false).describe("`true` lifts the approval gate for every MCP caller."),
      surface: z.enum(["auto", "flat", "grouped", "search"]).default("auto").describe("How the tools are listed."),
      toolNames: z
        .enum(["portable", "dotted"])
        .default("portable")
        .describe("The spelling in `tools/list`. Both can be called."),
      unknownToolError: z
        .enum(["invalid_params", "method_not_found"])
        .default("invalid_params")
        .describe("The JSON-RPC error for an unknown tool: -32602 or -32601."),
    })
    .prefault({})
    .describe("What the MCP server publishes."),
};
