import type { SourceType } from "../type.ts";

/** Other MCP servers. */
export const upstreamType: SourceType = {
  kind: "upstream",
  section: "mcpServers",
  sources: ({ mcpServers }) =>
    mcpServers.map((server) => ({
      name: server.name,
      settings: server,
      isRemote: true,
      create: async (host) => {
        const parts = { ...host, folder: host.config.folder };
        const accounts = host.accounts.ofServer(server);
        return accounts
          ? (await import("./personal/source.ts")).personalSource(server, parts, accounts)
          : (await import("./source.ts")).upstreamSource(server, parts);
      },
    })),
  systems: ({ mcpServers }) =>
    mcpServers.map(({ name, url, command, args, env, headers, cwd = "." }) => ({
      name,
      target: url ? url.replace(/\?.*/, "") : command,
      credentials: [url, args, env, headers],
      folder: url ? undefined : cwd,
    })),
};
