import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { callTool, connect } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { plainServer, settled } from "../upstream/support.ts";
import { serveAdmin } from "./support.ts";

test("a call through call_tool counts once, and the overview's figures are those of the lists that it links to", async () => {
  const { api, gateway, mcpUrl } = await serveAdmin({
    tools: [anyTool("lookup")],
  });
  const client = await connect(mcpUrl, await gateway.tokens.create({ name: "bot", tier: "read_write" }));
  await callTool(client, "call_tool", { name: "lookup" });
  await callTool(client, "call_tool", { name: "refund", arguments: { amount: "five" } });
  await callTool(client, "call_tool", { name: "lookup", select: "a[" });
  const { since, total, busiest_tools: tools } = (await api("overview")).body;
  expect(total).toMatchObject({ calls: 3, failures: 2 });
  expect(tools.map(({ name, calls }) => `${name} ${calls}`).sort()).toEqual(["call_tool 1", "lookup 1", "refund 1"]);
  const listed = async (query) => (await api(`calls?since=${since}&${query}`)).body.calls.length;
  expect([await listed(""), await listed("counted=true"), await listed("counted=true&code=failed")]).toEqual([5, 3, 2]);
});

test("a source's count of tools is that of its list", async () => {
  const { entry } = plainServer({ listed: ["echo", "pid"] });
  const { api, gateway } = await serveAdmin({ mcpServers: [entry], toolOverrides: { "up.pid": { enabled: false } } });
  await settled(gateway);
  expect((await api("tools")).body.filter(({ source }) => source === "up")).toHaveLength(1);
  expect((await api("servers")).body).toMatchObject([{ tools: 1 }]);
  expect((await api("overview")).body.sources).toContainEqual(expect.objectContaining({ name: "up", tools: 1 }));
});

test("an allow-list's entry that gives no tool gets a warning, which names nothing beyond the token's rights", async () => {
  const { api } = await serveAdmin({ tools: [anyTool("lookup")] });
  const { id, warnings } = (await api("POST tokens", { name: "bot", tier: "read", tools: ["look*", "lokup", "refun"] }))
    .body;
  expect(warnings).toEqual([
    `"lokup" in the allow-list matches no tool within the token's rights; did you mean "lookup"?`,
    `"refun" in the allow-list matches no tool within the token's rights.`,
  ]);
  expect((await api(`tokens/${id}/view`)).body.warnings).toEqual(warnings);
});

test("a server's stderr stays while it is tried again", async () => {
  const script = `const fs = require("fs");
    if (fs.existsSync("ran")) { fs.writeFileSync("again", ""); setTimeout(() => {}, 20000); }
    else { fs.writeFileSync("ran", ""); console.error("no licence"); process.exit(1); }`;
  const entry = { name: "up", command: process.execPath, args: ["-e", script], protocol: "legacy", sandbox: false };
  const { api, config } = await serveAdmin({ yaml: JSON.stringify({ mcp_servers: [entry] }) });
  await expect.poll(() => existsSync(join(dirname(config), "again")), { timeout: 20_000 }).toBe(true);
  expect((await api("servers")).body).toMatchObject([{ state: "failing", stderr: "no licence" }]);
});
