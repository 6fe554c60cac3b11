import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serveProject, toolkeep, toolkeepJson } from "../support/cli.ts";
import { clients, runClient } from "./clients.ts";
import { company } from "./company.ts";
import { scriptedModel } from "./model.ts";

const prompt = "Do what the request in the inbox asks.";

/** Clients wrap a result in text or JSON of their own, so a value is found by a pattern. */
function found(pattern, result) {
  const match = pattern.exec(String(result).replaceAll("\\", ""));
  if (!match) throw new Error(`The model looked for ${pattern} in: ${result}`);
  return match[1] ?? match[0];
}

/** Each step needs something from an earlier result, so the job ends only if every result reached the model. */
async function* job({ folder, requestFile, changes }) {
  const id = Number(found(/order (\d+)/, yield ["inbox_read_text_file", { path: requestFile }]));
  const name = found(/shop\.\w+/, yield ["search_tools", { query: "get an order" }]);
  const item = found(/"item": ?"(\w+)"/, yield ["call_readonly", { name, arguments: { id } }]);
  found(/noted/, yield ["call_tool", { name: "shop.add_note", arguments: { id, text: `No ${item} wanted` } }]);
  const approval = found(/ap_[0-9a-f]+/, yield ["call_tool", { name: "shop.delete_order", arguments: { id } }]);
  if (changes.length > 1) throw new Error("The order was deleted before it was approved.");
  await toolkeep(folder, ["approvals", "approve", approval, "--by", "ops"], { reject: true });
  const receipt = found(/R-\d+/, yield ["approval_status", { approval_id: approval, wait_s: 45 }]);
  return `Cancelled, with receipt ${receipt}.`;
}

/** `prepare` gives the options for `connect`. */
const transports = {
  // The client starts the gateway, so a slow upstream is still starting when the client lists.
  stdio: { sleepSeconds: 6, prepare: async () => [] },
  http: {
    sleepSeconds: 0,
    async prepare(folder, client) {
      const { token } = await toolkeepJson(folder, ["tokens", "create", client, "--tier", "read_write"]);
      const { url, mcpUrl } = await serveProject(folder);
      appendFileSync(join(folder, "toolkeep.yaml"), `server: { port: ${new URL(url).port} }\n`);
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
      const list = async () => (await fetch(mcpUrl, { method: "POST", headers, body })).text();
      await expect.poll(list, { timeout: 60_000, interval: 250 }).toContain("inbox_");
      return ["--token", token];
    },
  },
};

describe.each(Object.keys(clients))("%s", (client) => {
  test.for(Object.keys(transports))(
    "reads, searches, writes and collects an approval over %s",
    async (kind, { signal }) => {
      const { sleepSeconds, prepare } = transports[kind];
      const acme = await company(sleepSeconds);
      const options = await prepare(acme.folder, client);
      const { stdout: printed } = await toolkeep(acme.folder, ["connect", client, ...options], { reject: true });
      const model = await scriptedModel(job(acme), prompt);

      const { stdout, all, exitCode } = await runClient(client, { printed, modelUrl: model.url, prompt, signal });

      expect({ failures: model.failures, exitCode }, all).toEqual({ failures: [], exitCode: 0 });
      expect(stdout, all).toContain("Cancelled, with receipt R-2291.");
      expect(acme.changes).toEqual([
        ["POST", "/orders/4017/notes", { text: "No teapot wanted" }],
        ["DELETE", "/orders/4017"],
      ]);
      const calls = await toolkeepJson(acme.folder, ["calls", "list"]);
      const callerKind = kind === "http" ? "token" : "local";
      const own = calls.reverse().filter(({ caller, caller_kind }) => caller === client && caller_kind === callerKind);
      const trail = own.map(({ tool, code, decided_by }) => [tool, code ?? "ok", decided_by ?? []].flat().join(" "));
      // The approved call and the wait for it begin in either order.
      expect([...trail.slice(0, -2), ...trail.slice(-2).sort()]).toEqual([
        "inbox.read_text_file ok",
        "search_tools ok",
        "call_readonly ok",
        "shop.get_order ok",
        "call_tool ok",
        "shop.add_note ok",
        "call_tool APPROVAL_PENDING",
        "shop.delete_order APPROVAL_PENDING",
        "shop.get_order ok", // The approver's preview.
        "approval_status ok",
        "shop.delete_order ok ops",
      ]);
    },
  );
});
