import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { CallToolResultSchema, CreateTaskResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describe, expect, test, vi } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { EndedTasks } from "../../src/server/mcp/ended-tasks.ts";
import { calls, mockModel, quoting } from "../agent/support.ts";
import { cli } from "../support/cli.ts";
import { folderWith, serveHttp } from "../support/gateway.ts";
import { callTool, connectStdio, serveGateway } from "../support/mcp.ts";
import { legacyTaskServer, modernTaskServer } from "./fixtures/task-server.js";
import { company, pastedToken } from "./personal.ts";
import { realServer, sessionListener, settled } from "./support.ts";

const soon = { timeout: 10_000, interval: 20 };
const capabilities = { elicitation: { form: {} } };
const accept = (name) => ({ action: "accept", content: { name } });

async function taskServer(revision, support = "required", pollMs = 20) {
  const jobs = [];
  const listener =
    revision === "2026"
      ? toNodeHandler(createMcpHandler(modernTaskServer(jobs, support, pollMs)))
      : sessionListener(legacyTaskServer(jobs, support)).listener;
  const responses = [];
  const { url } = await serveHttp((request, response) => {
    if (request.method === "POST") responses.push(response);
    return listener(request, response);
  });
  return { url, jobs, responses, job: (index = 0) => vi.waitUntil(() => jobs[index], soon) };
}

async function start(revision, { support, pollMs, server = {}, ...options } = {}) {
  const { url, jobs, job, responses } = await taskServer(revision, support, pollMs);
  const served = await serveGateway({ mcpServers: [{ name: "up", url, ...server }], ...options });
  await settled(served.gateway);
  const stranger = async () => (await served.gateway.tokens.create({ name: "other", tier: "admin" })).token;
  return { ...served, jobs, job, stranger, responses };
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

  test("gives its result to the agent", async () => {
    const model = await mockModel([calls(["up_job"]), quoting]);
    const { connect, job } = await start(revision, { agent: model.agent({ tools: ["up.*"] }) });
    void job().then(({ finish }) => finish("for the agent"));
    const { result } = await callTool(await connect(), "agent_support", { prompt: "Go." });
    expect(result.structuredContent.answer).toContain("for the agent");
  });

  test("goes on when a reload replaces its server, and is cancelled when its token is revoked", async () => {
    const { gateway, connect, job } = await start(revision);
    const client = await taskClient(connect, "2026");
    const [id] = [await client.begin(), await client.begin()];
    const { config, apply } = coreOf(gateway);
    const mcpServers = config.settings.mcpServers.map((server) => ({ ...server, timeoutSeconds: 99 }));
    await apply({ ...config, settings: { ...config.settings, mcpServers } });
    await (await job(0)).finish("after the reload");
    expect((await client.result(id)).content[0].text).toBe("after the reload");
    await gateway.tokens.revoke("tester");
    await expect.poll((await job(1)).status, soon).toBe("cancelled");
  });

  test("runs in its caller's own session of a per_user server", async () => {
    const { url, job } = await taskServer(revision);
    const server = { name: "up", url, perUser: pastedToken, headers: { "X-Token": "${user.token}" } };
    const { connected } = await company({ mcpServers: [server] });
    const client = await taskClient((options) => connected("ana", options), "2026");
    const id = await client.begin();
    await (await job()).finish("sent with ana:secret-value");
    expect((await client.result(id)).content[0].text).toBe("sent with [redacted]");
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

test.each(["2026", "1.x"])("a %s client on stdio answers a task's question and collects it", async (era) => {
  const { url, job } = await taskServer("2026");
  const cwd = folderWith({ "toolkeep.yaml": `mcp_servers: [{ name: up, url: "${url}" }]` });
  const client = await taskClient((options) => connectStdio([cli, "mcp", "serve"], { cwd, ...options }), era);
  const id = await client.begin();
  const { ask, finish } = await job();
  void ask("Who?").then(({ content }) => finish(content.name));
  expect((await client.result(id)).content[0].text).toBe("ana");
});

test("a task that ends without the answer to its question gives its result", async () => {
  const { connect, job } = await start("2026");
  const client = await taskClient(connect, "2026");
  const id = await client.begin();
  const { ask, finish } = await job();
  ask("Who?").catch(() => undefined);
  await expect.poll(() => client.get(id), soon).toMatchObject({ status: "input_required" });
  await finish("by default");
  await expect.poll(() => client.get(id), soon).toMatchObject({ result: { content: [{ text: "by default" }] } });
});

test("a task whose caller fails to answer is cancelled", async () => {
  const { connect, job } = await start("2026");
  const prepare = (client) => client.setRequestHandler(ElicitRequestSchema, () => Promise.reject(new Error("Away")));
  const client = await connect({ era: "1.x", capabilities, prepare });
  void job().then(({ ask }) => ask("Who?").catch(() => undefined));
  expect((await callTool(client, "up_job")).error.error).toContain("The client did not answer");
  expect(await (await job()).status()).toBe("cancelled");
});

test("a write whose task a 2025 server has lost is not reported as bad input", async () => {
  const { gateway, job } = await start("2025");
  void job().then(({ forget }) => forget());
  expect((await gateway.call("up.job")).error).toMatchObject({ code: "UPSTREAM_ERROR", outcomeUnknown: true });
});

test("a 2025 server's task outlasts the connection that waits for its result", async () => {
  const { gateway, job, jobs, responses } = await start("2025");
  const before = responses.length;
  const called = gateway.call("up.job");
  const waiting = await vi.waitUntil(() => responses[before + 1]?.headersSent && responses[before + 1], soon);
  waiting.destroy();
  await vi.waitUntil(() => responses.length > before + 2, soon);
  await (await job()).finish("still here");
  expect([(await called).value, jobs.length]).toEqual(["still here", 1]);
});

test("when ended tasks are too large together, the caller who holds most loses the oldest", () => {
  const ended = new EndedTasks({ callers: 10, tasksPerCaller: 10, lengthPerCaller: 400, length: 500 });
  const ids = ["a1", "b1", "b2", "b3", "c1", "c2"];
  for (const id of ids) ended.add(id[0], { id, result: "x".repeat(98) });
  expect(ids.filter((id) => !ended.get(id[0], id))).toEqual(["b1"]);
});
