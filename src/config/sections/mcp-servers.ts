import { z } from "zod";
import { httpUrl, optionalParts, path, rateLimitField, seconds, sourceName } from "../fields.ts";
import { userReferencesIn } from "../variables.ts";
import { type Problem, perUserField, perUserProblems } from "./per-user.ts";
import { serverSandbox } from "./server-sandbox.ts";

export const transports = ["stdio", "http", "sse"] as const;
export type TransportName = (typeof transports)[number];

const oauth = z.strictObject({
  grant: z
    .enum(["authorization_code", "client_credentials"])
    .default("authorization_code")
    .describe("`authorization_code` needs `toolkeep mcp login`; `client_credentials` needs no person."),
  clientId: z.string().min(1).optional().describe("A client registered beforehand. Without it, login registers one."),
  clientSecret: z.string().min(1).optional().describe("That client's secret."),
  scope: z.string().optional().describe("The scopes to ask for, between spaces. Default: those the server names."),
  issuer: httpUrl().optional().describe("The only authorization server that may be given the client's secret."),
  callbackPort: z.int().min(1).max(65535).optional().describe("The port of `http://127.0.0.1:PORT/callback`."),
});

const fields = z.strictObject({
  name: sourceName().describe("Its tools are `<name>.<their name>`."),
  enabled: z.boolean().default(true).describe("`false` keeps the entry without starting the server."),
  transport: z
    .enum(transports)
    .optional()
    .describe("Default: `stdio` with a command; with a URL, `http` and then `sse`."),
  command: z.string().min(1).optional().describe("The program to start. No shell reads it."),
  args: z.array(z.string()).default([]).describe("The program's arguments."),
  env: z.record(z.string(), z.string()).default({}).describe("Added to a small base, such as `PATH` and `HOME`."),
  cwd: path().optional().describe("The program's working folder. Default: the config file's."),
  sandbox: serverSandbox,
  url: httpUrl().optional().describe("The endpoint of a remote server."),
  headers: z.record(z.string(), z.string()).default({}).describe("Sent with every request to it."),
  oauth: oauth.optional().describe("How to sign in to it, where the defaults don't do."),
  perUser: perUserField,
  maxSessions: z
    .int()
    .min(1)
    .optional()
    .describe("With `per_user`: the most processes or sessions at once. Default: 100 for a program, else 1,000."),
  idleTimeoutSeconds: seconds()
    .optional()
    .describe("With `per_user`: how long an unused process or session is kept. Default 600."),
  protocol: z
    .enum(["auto", "legacy", "modern"])
    .default("auto")
    .describe("`legacy` is the 2025 revisions and `modern` is 2026-07-28. `auto` asks the server."),
  trustAnnotations: z
    .boolean()
    .default(false)
    .describe("`true` gives tier `read` to its `readOnlyHint` tools, resources and prompts. Else all is `read_write`."),
  pin: z
    .boolean()
    .optional()
    .describe("Holds back a changed or new tool until `toolkeep mcp accept`. Default: `true`."),
  include: z.array(z.string()).optional().describe("The only tools to serve: their own names, or globs."),
  exclude: z.array(z.string()).default([]).describe("Tools to leave out."),
  timeoutSeconds: seconds().optional().describe("The deadline of each of its tools. Default 30."),
  taskTimeoutSeconds: seconds()
    .optional()
    .describe(
      "How long a call may wait for a task that the server has begun. Default: `timeout_s` if set, else 3,600.",
    ),
  startTimeoutSeconds: seconds().max(3600).default(60).describe("How long it may take to start, or to answer a ping."),
  maxMessageBytes: z
    .int()
    .min(1024)
    .max(256 * 1024 * 1024)
    .default(16 * 1024 * 1024)
    .describe("The largest message that it may send."),
  rateLimit: rateLimitField.optional().describe("The limit of each of its tools, for each caller."),
});

export type McpServerSettings = z.output<typeof fields>;

const mcpServer = fields
  .check(({ value, issues }) => {
    for (const [key, message] of problemsOf(value)) issues.push({ code: "custom", input: value, path: key, message });
  })
  .register(optionalParts);

export const mcpServerSections = {
  mcpServers: z.array(mcpServer).default([]).describe("Other MCP servers whose tools are served."),
};

function* problemsOf(server: McpServerSettings): Generator<Problem> {
  const { transport, url, headers, oauth } = server;
  const isRemote = transport ? transport !== "stdio" : url !== undefined;
  const needed = isRemote ? "url" : "command";
  if (server[needed] === undefined) {
    yield transport
      ? [[needed], `is required with transport ${transport}`]
      : [[], "needs a command to start, or the url of a remote server"];
  }
  for (const key of isRemote ? (["command", "args", "env", "cwd"] as const) : (["url", "headers", "oauth"] as const)) {
    if (Object.keys(server[key] ?? {}).length > 0) yield [[key], `has no use on a server with a ${needed}`];
  }
  if (isRemote && server.sandbox !== undefined) yield [["sandbox"], "has no use on a server with a url"];
  if (url && /^[^/]*\/\/[^/?#]*@/.test(url)) yield [["url"], "must hold no user or password; send them in headers"];
  for (const header of Object.entries(headers)) {
    if (!isHeader(header)) yield [["headers", header[0]], "is not a valid HTTP header"];
  }
  if (transport === "sse" && server.protocol === "modern")
    yield [["protocol"], "must not be modern with transport sse"];
  yield* perUserProblems(server, isRemote ? "remote" : "stdio");
  for (const key of ["maxSessions", "idleTimeoutSeconds"] as const) {
    if (server[key] !== undefined && !server.perUser) yield [[key], "has no use on a server without per_user"];
  }
  for (const key of ["command", "args", "cwd", "url"] as const) {
    if (userReferencesIn(String(server[key])).length > 0)
      yield [[key], "must hold no value of a person's, since others can read it; use env or headers"];
  }
  if (!oauth) return;
  if (server.perUser) yield [["oauth"], "is one login for everyone; with per_user, use per_user.oauth"];
  if (hasAuthorization(server)) yield [["oauth"], "has no use beside an Authorization header"];
  if (oauth.grant === "client_credentials" && !oauth.clientSecret) {
    yield [["oauth", "clientSecret"], "is required with client_credentials"];
  }
  if (oauth.clientSecret && !oauth.clientId) yield [["oauth", "clientId"], "is required with a client secret"];
}

export function hasAuthorization({ headers }: McpServerSettings): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
}

function isHeader(header: [string, string]): boolean {
  try {
    return Boolean(new Headers([header]));
  } catch {
    return false;
  }
}
