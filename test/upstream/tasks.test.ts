import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { CallToolResultSchema, CreateTaskResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { serveHttp } from "../support/gateway.ts";
import { callTool, serveGateway } from "../support/mcp.ts";
import { legacyTaskServer, modernTaskServer } from "./fixtures/task-server.js";
import { realServer, sessionListener, settled } from "./support.ts";

const soon = { timeout: 10_000, interval: 20 };
const capabilities = { elicitation: { form: {} } };
const accept = (name) => ({ action: "accept", content: { name } });

async function start(revision, { support = "required", pollMs = 20, server = {}, ...options } = {}) {
  const jobs = [];
  const listener =
    revision === "2026"
      ? toNodeHandler(createMcpHandler(modernTaskServer(jobs, support, pollMs)))
      : sessionListener(legacyTaskServer(jobs, support)).listener;
  const { url } = await serveHttp(listener);
  const served = await serveGateway({ mcpServers: [{ name: "up", url, ...server }], ...options });
  await settled(served.gateway);
  const job = (index = 0) => vi.waitUntil(() => jobs[index], soon);
  const stranger = async () => (await served.gateway.tokens.create({ name: "other", tier: "admin" })).token;
  return { ...served, jobs, job, stranger };
}

/** The Tasks API of each revision's official client, under one set of names. */
async function taskClient(connect, era, { name = "ana", ...more } = {}) {
  if (era === "2026") {
    const tasks = new TasksClientExtension();
    await connect({ capabilities, extensions: [tasks], ...more });
    const answer = (id, { inputRequests = {} }) =>
      Promise.all(Object.keys(inputRequests).map((key) => tasks.update(id, { [key]: accept(name) })));
    return {
      begin: async (tool = "up_job", args = {}) => (await tasks.callTool({ name: tool, arguments: args })).task?.taskId,
      get: (id) => tasks.get(id),
      cancel: (id) => tasks.cancel(id),
      result: async (id) =>
        (await tasks.waitFor(id, { pollIntervalMs: 20, onUpdate: (task) => answer(id, task) })).result,
    };
  }
  const prepare = (client) => client.setRequestHandler(ElicitRequestSchema, () => accept(name));
  const client = await connect({ era, capabilities, prepare, ...more });
  const { tasks } = client.experimental;
  const call = (params) => client.request({ method: "tools/call", params }, CreateTaskResultSchema, { task: {} });
  return {
    begin: async (tool = "up_job", args = {}) => (await call({ name: tool, arguments: args })).task.taskId,
    get: (id) => tasks.getTask(id),
    cancel: (id) => tasks.cancelTask(id),
    result: (id) => tasks.getTaskResult(id, CallToolResultSchema),
  };
}

describe.each(["2026", "2025"])("a task of a %s server", (revision) => {
  test.each(["2026", "1.x"])("is polled, answered and collected by a %s client, masked and audited", async (era) => {
    const toolOverrides = { "up.job": { mask: { detect: ["card"] } } };
    const { connect, gateway, job, stranger } = await start(revision, { support: "optional", toolOverrides });
    const client = await taskClient(connect, era);
    const id = await client.begin();
    const { say, ask, finish } = await job();
    await say("Charging 4111 1111 1111 1111");
    const working = { status: "working", statusMessage: expect.stringMatching(/^Charging \[masked/) };
    await expect.poll(() => client.get(id), soon).toMatchObject(working);

    const other = await taskClient(connect, era, { token: await stranger() });
    for (const method of ["get", "cancel", "result"]) await expect(other[method](id)).rejects.toThrow("Task not found");

    const finished = ask("Who?").then(({ content }) => finish(`${content.name} paid by 4111 1111 1111 1111`));
    await expect.poll(() => client.get(id), soon).toMatchObject({ status: "input_required" });
    expect((await client.result(id)).content[0].text).toMatch(/^ana paid by \[masked/);
    await finished;
    expect((await client.get(id)).status).toBe("completed");
    await expect.poll(() => gateway.calls.list(), soon).toMatchObject([{ tool: "up.job", code: null }]);
  });

  test.each(["2026", "1.x"])("is cancelled at the server when a %s client cancels it", async (era) => {
    const { connect, job } = await start(revision);
    const client = await taskClient(connect, era);
    const id = await client.begin();
    const { status } = await job();
    await client.cancel(id);
    expect((await client.get(id)).status).toBe("cancelled");
    await expect.poll(status, soon).toBe("cancelled");
  });

  test("asks its own caller while another's task runs, also through call_tool", async () => {
    const { connect, job, stranger } = await start(revision);
    const first = await taskClient(connect, "2026");
    const second = await taskClient(connect, "2026", { name: "bo", token: await stranger() });
    const ids = [await first.begin(), await second.begin("call_tool", { name: "up.job" })];
    for (const { ask, finish } of [await job(0), await job(1)]) ask("Who?").then(({ content }) => finish(content.name));
    const results = await Promise.all([first.result(ids[0]), second.result(ids[1])]);
    expect(results.map(({ content }) => content[0].text)).toEqual(["ana", "bo"]);
  });

  test("gives its result or its failure to a client without Tasks, a script and an approved call", async () => {
    const { connect, gateway, job } = await start(revision);
    const client = await connect();
    void job(0).then(({ finish }) => finish("plain"));
    expect((await callTool(client, "up_job")).value).toBe("plain");
    void job(1).then(({ fail }) => fail("No such account."));
    expect((await callTool(client, "up_job")).error).toMatchObject({ error: "No such account." });

    const tasks = new TasksClientExtension();
    await connect({ extensions: [tasks] });
    void job(2).then(({ finish }) => finish("scripted"));
    const { result } = await tasks.callTool({ name: "run_code", arguments: { code: "return call('up.job')" } });
    expect(result.content[0].text).toContain("scripted");
    expect((await gateway.calls.list()).flatMap(({ code }) => code ?? [])).toEqual(["UPSTREAM_ERROR"]);

    const gated = await start(revision, { toolOverrides: { "up.job": { risk: "high" } } });
    const asking = await taskClient(gated.connect, "2026");
    const id = await asking.begin();
    expect(gated.jobs).toEqual([]);
    void gated.job().then(({ finish }) => finish("approved"));
    await gated.gateway.approvals.approve(id, { by: "ops" });
    expect((await asking.result(id)).content[0].text).toBe("approved");
  });

  test("outlasts timeout_s, and is cancelled at task_timeout_s", async () => {
    const { gateway, job } = await start(revision, { server: { timeoutSeconds: 1, taskTimeoutSeconds: 1.5 } });
    const { error } = await gateway.call("up.job");
    expect(error).toMatchObject({ code: "TIMEOUT", outcomeUnknown: true, message: expect.stringContaining("1.5 s") });
    await expect.poll((await job()).status, soon).toBe("cancelled");
  });

  test("is cancelled when the gateway closes", async () => {
    const { gateway, connect, job } = await start(revision);
    await (await taskClient(connect, "2026")).begin();
    await gateway.close();
    expect(await (await job()).status()).toBe("cancelled");
  });
});

test("an optional task is not begun for a client that would only wait", async () => {
  const { connect, jobs } = await start("2026", { support: "optional" });
  expect([(await callTool(await connect(), "up_job")).value, jobs]).toEqual(["done at once", []]);
});

test("a 2025 client is refused a 51st running task, and another caller is not", async () => {
  const { connect, stranger } = await start("2026", { pollMs: 10_000 });
  const client = await taskClient(connect, "1.x");
  for (let count = 0; count < 50; count++) await client.begin();
  await expect(client.begin()).rejects.toThrow("at most 50 running tasks");
  expect(await (await taskClient(connect, "1.x", { token: await stranger() })).begin()).toMatch(/^task_/);
});

test("the reference server's research streams to the 1.x client as a task, with its question", async () => {
  const { gateway, connect } = await serveGateway({ mcpServers: [realServer("everything")] });
  await settled(gateway);
  const answer = { action: "accept", content: { interpretation: "snake" } };
  const prepare = (client) => client.setRequestHandler(ElicitRequestSchema, () => answer);
  const client = await connect({ era: "1.x", capabilities, prepare });
  await client.listTools();
  const call = { name: "everything_simulate-research-query", arguments: { topic: "python", ambiguous: true } };
  const events = [];
  for await (const event of client.experimental.tasks.callToolStream(call)) events.push(event);
  expect(events[0].type).toBe("taskCreated");
  expect(events.map(({ task }) => task?.status)).toContain("input_required");
  expect(events.at(-1).result.content[0].text).toContain("Research Report: python (snake)");
});
