export const clients = [
  "claude-code",
  "claude-desktop",
  "cursor",
  "vscode",
  "codex",
  "gemini",
  "opencode",
  "openai-agents",
  "langchain",
] as const;
export type ClientName = (typeof clients)[number];

interface Program {
  command: string;
  args: string[];
}

interface Endpoint {
  url: string;
  headers?: Record<string, string>;
}

/** A program that the client starts, or an endpoint that it calls. */
export type Connection = Program | { url: string; token?: string };

export interface ClientConfig {
  /** Where the text goes. */
  file: string;
  text: string;
}

/** How one client is told of a server. */
interface Format {
  readonly file: string;
  stdio(name: string, program: Program): string;
  http(name: string, endpoint: Endpoint): string;
}

/** For clients whose own limit is shorter than the wait for slow sources, or than the 45 s of `approval_status`. */
const timeoutSeconds = 60;

/** Without `required`, Codex begins its turn before the tools are listed. */
const codexStart = { required: true, startup_timeout_sec: timeoutSeconds };

const formats: Readonly<Record<ClientName, Format>> = {
  "claude-code": {
    file: ".mcp.json in your project",
    stdio: (name, program) => json("mcpServers", name, { type: "stdio", ...program }),
    http: (name, endpoint) => json("mcpServers", name, { type: "http", ...endpoint }),
  },
  "claude-desktop": {
    file: "claude_desktop_config.json (Settings, Developer, Edit Config)",
    stdio: (name, program) => json("mcpServers", name, program),
    http() {
      throw new Error("Claude Desktop's config file takes only servers that it starts. Connect it over stdio.");
    },
  },
  cursor: {
    file: ".cursor/mcp.json in your project or home folder",
    stdio: (name, program) => json("mcpServers", name, { type: "stdio", ...program }),
    http: (name, endpoint) => json("mcpServers", name, endpoint),
  },
  vscode: {
    file: ".vscode/mcp.json in your project",
    stdio: (name, program) => json("servers", name, { type: "stdio", ...program }),
    http: (name, endpoint) => json("servers", name, { type: "http", ...endpoint }),
  },
  codex: {
    file: "~/.codex/config.toml",
    stdio: (name, program) => toml(name, { ...program, ...codexStart }),
    http: (name, { url, headers }) => toml(name, { url, http_headers: headers, ...codexStart }),
  },
  gemini: {
    file: ".gemini/settings.json in your project or home folder",
    stdio: (name, program) => json("mcpServers", name, program),
    http: (name, { url, headers }) => json("mcpServers", name, { httpUrl: url, headers }),
  },
  opencode: {
    file: "opencode.json in your project or in ~/.config/opencode",
    stdio: (name, { command, args }) =>
      json("mcp", name, { type: "local", command: [command, ...args], timeout: timeoutSeconds * 1000 }),
    // With a token, a 401 must not start a sign-in.
    http: (name, { url, headers }) =>
      json("mcp", name, { type: "remote", url, headers, oauth: headers && false, timeout: timeoutSeconds * 1000 }),
  },
  "openai-agents": {
    file: "your program, then `await server.connect()` and give the agent `mcpServers: [server]`",
    stdio: (name, program) => agentsServer("MCPServerStdio", { name, ...program }),
    http: (name, { url, headers }) =>
      agentsServer("MCPServerStreamableHttp", { name, url, requestInit: headers && { headers } }),
  },
  langchain: {
    file: "your program, then give the agent `tools: await adapter.listTools()`",
    stdio: langchainAdapter,
    http: langchainAdapter,
  },
};

/** What to paste into a client so that it reaches this gateway. */
export function clientConfig(client: ClientName, gatewayName: string, connection: Connection): ClientConfig {
  const name = gatewayName.replace(/[^A-Za-z0-9-]+/g, "-");
  const { file, stdio, http } = formats[client];
  if (!("url" in connection)) return { file, text: stdio(name, connection) };
  const { url, token } = connection;
  const headers = token === undefined ? undefined : { Authorization: `Bearer ${token}` };
  return { file, text: http(name, { url, headers }) };
}

function json(section: string, name: string, entry: object): string {
  return JSON.stringify({ [section]: { [name]: entry } }, null, 2);
}

/** JSON's strings and lists of strings are TOML's too, once DEL is escaped. Only a map is written otherwise. */
function toml(name: string, entry: object): string {
  const pairs = (map: object): string[] =>
    Object.entries(map)
      .filter(([, value]) => value !== undefined)
      .map(
        ([key, value]) =>
          `${key} = ${value.constructor === Object ? `{ ${pairs(value).join(", ")} }` : JSON.stringify(value)}`,
      );
  return [`[mcp_servers.${name}]`, ...pairs(entry)].join("\n").replaceAll("\x7f", "\\u007f");
}

function agentsServer(className: string, options: object): string {
  const all = JSON.stringify({ ...options, clientSessionTimeoutSeconds: timeoutSeconds }, null, 2);
  return `import { ${className} } from "@openai/agents";\n\nexport const server = new ${className}(${all});`;
}

function langchainAdapter(name: string, entry: object): string {
  const options = json("servers", name, entry);
  return `import { MCPAdapter } from "@langchain/mcp-adapters";\n\nexport const adapter = new MCPAdapter(${options});`;
}
