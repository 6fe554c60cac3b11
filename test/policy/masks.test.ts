import { describe, expect, test } from "vitest";
import { z } from "zod";
import { content, ToolError, tool } from "../../src/index.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, connect, eras, serveGateway } from "../support/mcp.ts";

const card = "4111 1111 1111 1111";
const ssn = "078-05-1120";
const customer = { id: 7, ssn, note: `Pays with ${card}.` };
const shown = { id: 7, ssn: "[masked]", note: "Pays with [masked card]." };
const mask = { fields: ["ssn"], detect: ["card", "iban"], exceptRoles: ["finance"] } as const;
const roles = { finance: { tier: "read_write" }, support: { tier: "read_write" } } as const;

const get = (name: string, run, more = {}) => tool({ name: `crm.${name}`, description: "Reads.", run, ...more });
const holdsNothing = (seen: unknown) => expect(JSON.stringify(seen)).not.toMatch(/4111|078-05/);

function serveCrm(tools, more = {}) {
  return serveGateway({ tools, roles, toolOverrides: { "crm.*": { mask } }, ...more });
}

test("a result is masked for every caller but those with an exempt role", async () => {
  const { gateway, connect } = await serveCrm([get("get", () => customer)]);
  const as = async (role: string) => {
    const { token } = await gateway.tokens.create({ name: role, roles: [role] });
    return (await callTool(await connect({ token }), "crm_get")).value;
  };
  expect(await as("finance")).toEqual(customer);
  expect(await as("support")).toEqual(shown);
  expect((await callTool(await connect(), "crm_get")).value).toEqual(shown);
  expect(customer.ssn).toBe(ssn);
});

test("the masks of all matching entries apply, each with its own exceptions", async () => {
  const toolOverrides = { "crm.*": { mask }, "crm.get": { mask: { fields: ["id"] } }, "*": { timeoutSeconds: 5 } };
  const { gateway, connect } = await serveCrm([get("get", () => customer)], { toolOverrides });
  const { token } = await gateway.tokens.create({ name: "books", roles: ["finance"] });
  expect((await callTool(await connect({ token }), "crm_get")).value).toEqual({ ...customer, id: "[masked]" });
  expect((await gateway.call("crm.get")).value).toEqual({ ...shown, id: "[masked]" });
});

test.each(eras)("a %s client accepts a masked result that has an output schema", async (era) => {
  const output = z.object({ ssn: z.int(), cards: z.array(z.string().regex(/^\d+$/)) });
  const tools = [
    get("get", () => ({ ssn: 78051120, cards: ["4111111111111111"] }), { output }),
    get("list", () => [4111111111111111], { output: z.array(z.int()) }),
  ];
  const client = await (await serveCrm(tools)).connect({ era });
  await client.listTools();
  const structured = async (name: string) => (await callTool(client, name)).result.structuredContent;
  expect(await structured("crm_get")).toEqual({ ssn: "[masked]", cards: ["[masked card]"] });
  expect(await structured("crm_list")).toEqual({ result: ["[masked card]"] });
});

test("errors, notes, progress and content blocks are masked", async () => {
  const tools = [
    get("fail", () => {
      throw new ToolError("INVALID_INPUT", `${card} was declined for ssn=${ssn}`, {
        detail: { ssn: [`${ssn} is taken`] },
      });
    }),
    get("blocks", (_args, ctx) => {
      ctx.note(`Ask about ${ssn}.`);
      ctx.progress(1, 2, `Reading ${card}`);
      const resource = { uri: "crm://7", mimeType: "text/csv", blob: btoa(`card\n${card}`) };
      return content(JSON.stringify(customer), { type: "resource", resource });
    }),
  ];
  const { connect, gateway } = await serveCrm(tools);
  const client = await connect();
  expect((await callTool(client, "crm_fail")).error).toMatchObject({
    error: "[masked card] was declined for ssn=[masked]",
    detail: { ssn: ["[masked]"] },
  });
  const progress: unknown[] = [];
  const result = await client.callTool({ name: "crm_blocks" }, { onprogress: ({ message }) => progress.push(message) });
  expect(result.content.map(({ text, resource }) => text ?? atob(resource.blob))).toEqual([
    JSON.stringify(shown),
    "card\n[masked card]",
    "Ask about [masked].",
  ]);
  expect(progress).toEqual(["Reading [masked card]"]);
  holdsNothing(await gateway.calls.list());
});

test("a caller is still told what is wrong with an argument that has a masked field's name", async () => {
  const gateway = await startGateway({
    tools: [get("find", () => customer, { input: z.object({ ssn: z.string() }) })],
    toolOverrides: { "crm.*": { mask: { fields: ["ssn"] } } },
  });
  expect((await gateway.call("crm.find", {})).error.detail).toEqual({ ssn: ["is required"] });
});

describe("there is no way round a mask", () => {
  const many = Array.from({ length: 300 }, () => customer);
  const tools = [
    get("get", () => customer),
    get("all", () => many),
    get("fail", () => new ToolError("NOT_FOUND", `No account has ${card}.`)),
    tool({ name: "outer", description: "Calls.", run: async (_args, ctx) => (await ctx.call("crm.get")).value.ssn }),
  ];
  const settings = { mcpProvider: { surface: "search" }, runCode: { enabled: true }, results: { maxTokens: 500 } };

  test("by select, as a projection or as a test", async () => {
    const client = await (await serveCrm(tools, settings)).connect();
    const select = async (expression: string) =>
      (await callTool(client, "call_tool", { name: "crm.get", select: expression })).value;
    expect(await select("{other: ssn, backwards: reverse(note)}")).toEqual({
      other: "[masked]",
      backwards: [...shown.note].reverse().join(""),
    });
    expect(await select("[starts_with(ssn, '078'), contains(note, '4111')]")).toEqual([false, false]);
  });

  test("by a script, from a result or from an error", async () => {
    const client = await (await serveCrm(tools, settings)).connect();
    const code = `
      const { ssn } = await call("crm.get", {});
      const message = await call("crm.fail", {}).catch((error) => error.message);
      return [ssn, message].map((text) => [...text].join("|"));`;
    const { value } = await callTool(client, "run_code", { code });
    expect(value.map((text) => text.replaceAll("|", ""))).toEqual(["[masked]", "No account has [masked card]."]);
  });

  test("by reading a cut result, or through another tool", async () => {
    const client = await (await serveCrm(tools, settings)).connect();
    const { result_id } = (await callTool(client, "call_tool", { name: "crm.all" })).value;
    expect((await callTool(client, "read_result", { result_id, select: "[299]" })).value).toEqual(shown);
    expect((await callTool(client, "call_tool", { name: "outer" })).value).toBe("[masked]");
  });

  test("by collecting a result that was stored before the mask", async () => {
    const store = { url: `${folderWith()}/store.db` };
    const gated = [...tools, get("export", () => customer, { risk: "high" })];
    const before = await serveGateway({ tools: gated, store, ...settings });
    const first = await before.connect();
    const { result_id } = (await callTool(first, "call_tool", { name: "crm.all" })).value;
    const { approval_id } = (await callTool(first, "call_tool", { name: "crm.export" })).error;
    await before.gateway.approvals.approve(approval_id);
    expect((await callTool(first, "approval_status", { approval_id, wait_s: 20 })).value).toEqual(customer);
    await before.gateway.close();

    const after = await startGateway({ tools: gated, store, roles, toolOverrides: { "crm.*": { mask } }, ...settings });
    const client = await connect((await after.listen({ port: 0 })).mcpUrl, { token: before.token });
    expect((await callTool(client, "read_result", { result_id, select: "[0].ssn" })).value).toBe("[masked]");
    expect((await callTool(client, "approval_status", { approval_id })).value).toEqual(shown);
    expect((await after.approvals.get(approval_id)).outcome.value).toEqual(shown);
  });
});

describe("a write that holds a marker", () => {
  async function open(more = {}) {
    const written: unknown[] = [];
    const input = z.object({ record: z.unknown() });
    const save = tool({
      name: "save",
      description: "Saves.",
      input,
      write: true,
      run: (args) => written.push(args),
      ...more,
    });
    const search = tool({ name: "search", description: "Finds.", input, run: () => "found" });
    return { written, ...(await serveGateway({ tools: [save, search], runCode: { enabled: true } })) };
  }

  test.each([
    ["record.ssn", shown],
    ["record.0", ["key=[redacted]"]],
    ["record", JSON.stringify(shown)],
    ["record", "card=%5Bmasked%20card%5D"],
    ["record", "card=%5bmasked+card%5d"],
    ["record", "ssn: \\[masked\\]"],
    ["record", "<p>&#91;redacted&#93;</p>"],
    ["record", "It began… (9000 characters)"],
    ["record.1", [1, "… (40 more)"]],
    ...["", "a", "ab"].map((start) => ["record", btoa(`${start}key: [redacted]\n`)]),
  ])("at %s is refused: %j", async (path, record) => {
    const { gateway, written } = await open();
    const { error } = await gateway.call("save", { record });
    expect([error.code, Object.keys(error.detail), written]).toEqual(["INVALID_INPUT", [path], []]);
    expect((await gateway.call("search", { record })).value).toBe("found");
  });

  test("is refused before a human is asked", async () => {
    const { gateway } = await open({ risk: "high" });
    expect((await gateway.call("save", { record: shown })).error.message).toContain('holds "[masked]"');
    expect(await gateway.approvals.list()).toEqual([]);
  });

  test("is refused in a script, which may itself mention one", async () => {
    const { connect, written } = await open();
    const code = `await call("save", { record: "[masked]".length }); await call("save", { record: "[masked]" });`;
    expect((await callTool(await connect(), "run_code", { code })).error.code).toBe("INVALID_INPUT");
    expect(written).toEqual([{ record: 8 }]);
  });

  test("is not text that only looks like one", async () => {
    const { gateway } = await open();
    expect((await gateway.call("save", { record: "[REDACTED], [masked ball], … (3 more) below" })).ok).toBe(true);
  });
});

test.each([
  [{ "crm.*": { mask: {} } }, "hides nothing"],
  [{ "crm.*": { mask: { detect: ["cards"] } } }, "card"],
  [{ "crm.*": { mask: { fields: ["*_ssn"] } } }, "takes no glob"],
  [{ "crm.*": { mask: { fields: ["ssn"], exceptRoles: ["finanse"] } } }, 'did you mean "finance"'],
])("the mistake in %j is refused at load", async (toolOverrides, words) => {
  await expect(startGateway({ tools: [get("get", () => customer)], roles, toolOverrides })).rejects.toThrow(words);
});

test("a mask whose pattern is misspelt still guards the tool that was meant", async () => {
  const gateway = await startGateway({
    tools: [get("get", () => customer)],
    roles,
    toolOverrides: { "crm.gte": { mask } },
  });
  expect((await gateway.call("crm.get")).value).toEqual(shown);
});
