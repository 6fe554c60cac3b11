import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { folderWith, startGateway } from "../support/gateway.ts";
import { anyTool, codeOf, never } from "../support/tools.ts";
import { calls, mockModel, quoting, startAgent, systemIn, toolsIn, until } from "./support.ts";

const toldIn = ({ value }) => value.answer.split("\n").map((line) => JSON.parse(line).code ?? "ok");
const as = (tier, more = {}) => ({ caller: { id: "ana", tier, ...more } });

describe("what the agent reaches", () => {
  test("never more than the tier of whoever asked", async () => {
    const { ask, requests, ran } = await startAgent([
      calls(["lookup"], ["note"], ["call_tool", { name: "refund" }]),
      quoting,
    ]);
    expect(toldIn(await ask("Help.", {}, as("read")))).toEqual(["ok", "FORBIDDEN", "FORBIDDEN"]);
    expect([toolsIn(requests[0]), ran.length]).toEqual([["lookup", "read_result"], 1]);
  });

  test("its own tools, whatever the caller's allow-list, and no others", async () => {
    const { ask } = await startAgent([calls(["note"], ["lookup"]), quoting], { agent: { tools: ["no*"] } });
    expect(toldIn(await ask("Help.", {}, as("admin", { tools: ["agent.support"] })))).toEqual(["ok", "FORBIDDEN"]);
    expect(codeOf(await ask("Help.", {}, as("admin", { tools: ["note"] })))).toBe("FORBIDDEN");
  });

  test("never itself, by any route", async () => {
    const again = { prompt: "Again." };
    const tools = [
      anyTool("detour", { uses: ["agent.*"], run: async (_, ctx) => (await ctx.call("agent.support", again)).error }),
    ];
    const routes = calls(
      ["agent_support", again],
      ["call_tool", { name: "agent.support", arguments: again }],
      ["detour"],
      ["agent_status", { run_id: "x" }],
    );
    const { ask, requests } = await startAgent([routes, quoting], { tools });
    expect([toldIn(await ask()), requests.length]).toEqual([Array(4).fill("FORBIDDEN"), 2]);
  });

  test("a large catalogue by searching, with the same gate behind call_tool", async () => {
    const tools = Array.from({ length: 100 }, (_, n) => anyTool(`stock.count_${n}`));
    const script = [
      calls(["search_tools", { query: "refund", limit: 1 }]),
      calls(["call_tool", { name: "refund", arguments: { n: 1 } }]),
      quoting,
    ];
    const { ask, status, gateway, requests } = await startAgent(script, { tools });
    const { runId, approvalId } = (await ask()).error;
    expect(toolsIn(requests[0])).toEqual([
      "search_tools",
      "describe_tool",
      "call_tool",
      "call_readonly",
      "run_code",
      "read_result",
      "approval_status",
    ]);
    expect(systemIn(requests[0])).toContain("Use search_tools for general, stock.");
    await gateway.approvals.approve(approvalId);
    expect((await status(runId)).value.answer).toMatch(/^\{"tools":\[\{"name":"refund".*\n\{"refund":\{"n":1\}\}$/);
  });

  test("a gate inside a script suspends the run, and the model learns what of the script ran", async () => {
    const code = "await call('note', {}); await call('refund', {}); await call('lookup', {});";
    const { ask, status, gateway, ran } = await startAgent([calls(["run_code", { code }]), quoting]);
    const { runId, approvalId } = (await ask()).error;
    await gateway.approvals.approve(approvalId);
    expect((await status(runId)).value.answer).toMatch(/^\{"refund":\{\}\}.*did not go on.*do not repeat them: note/s);
    expect(ran.map(([name]) => name)).toEqual(["note", "refund"]);
  });

  test("a script that fails after asking the agent is told whether that wrote", async () => {
    const { gateway } = await startAgent([({ messages }) => calls([messages.at(-1).content]), "Done."]);
    const failing = (prompt) => `await call('agent.support', { prompt: '${prompt}' }); throw new Error('Oops');`;
    const told = async (prompt) => (await gateway.call("run_code", { code: failing(prompt) })).error.message;
    expect(await told("note")).toContain("do not repeat them: agent.support");
    expect(await told("lookup")).toContain("No write had run");
  });

  test("a tool in wait mode suspends the run at once, and a human's answer to a question reaches the model", async () => {
    const script = [calls(["note"], ["ask_human", { question: "Which colour?" }]), quoting];
    const { ask, status, gateway } = await startAgent(script, {
      builtins: ["ask_human"],
      toolOverrides: { note: { hitlMode: "wait" } },
    });
    const { runId, approvalId } = (await ask()).error;
    await gateway.approvals.approve(approvalId);
    await gateway.approvals.approve((await status(runId)).error.approvalId, { answer: "Green." });
    expect((await status(runId)).value.answer).toContain("Green.");
  });

  test("a large result is cut for the model, and no secret is sent to it", async () => {
    const tools = [
      anyTool("dump", { run: () => Array.from({ length: 5000 }, (_, n) => ({ n, key: "key-of-the-mock" })) }),
    ];
    const { ask, requests } = await startAgent([calls(["dump"]), "Read."], { tools, results: { maxTokens: 500 } });
    await ask();
    const { content } = requests[1].messages.at(-1);
    expect([content.length < 5000, content.includes("result_id"), content.includes("key-of-the-mock")]).toEqual([
      true,
      true,
      false,
    ]);
  });

  test("a rate limit met while collecting an approved call does not pass for its outcome", async () => {
    const { ask, gateway, requests } = await startAgent([calls(["refund"]), quoting], {
      rateLimit: { calls: 2, perSeconds: 3 },
    });
    await gateway.approvals.approve((await ask()).error.approvalId);
    await until(() => requests.length === 2);
    expect(requests[1].messages.at(-1).content).toBe('{"refund":{}}');
  });
});

describe("caps", () => {
  test("a loop stops at max_steps, and the failure names the writes that ran", async () => {
    const { ask, requests, ran } = await startAgent([calls(["note"])], { agent: { maxSteps: 3 } });
    const { error } = await ask();
    expect(error).toMatchObject({
      code: "TIMEOUT",
      message: expect.stringMatching(/3 steps \(agent.max_steps\).*do not repeat them: note/),
    });
    expect((await ask()).error.runId).toBe(error.runId);
    expect([requests.length, ran.length]).toEqual([3, 2]);
  });

  test("an answer in the last step counts", async () => {
    const { ask } = await startAgent([calls(["lookup"]), "Done."], { agent: { maxSteps: 2 } });
    expect((await ask()).value.answer).toBe("Done.");
  });

  test("a loop stops at max_tokens", async () => {
    const usage = { prompt_tokens: 400, completion_tokens: 100 };
    const { ask, requests } = await startAgent([{ ...calls(["lookup"]), usage }], { agent: { maxTokens: 1000 } });
    const { error } = await ask();
    expect([error.message, requests.length]).toEqual([expect.stringContaining("agent.max_tokens"), 2]);
  });

  test("timeout_s stops a tool that hangs, and does not count the wait for a human", async () => {
    const tools = [anyTool("hang", { run: never })];
    const { ask, status, gateway, ran } = await startAgent([calls(["refund"], ["hang"])], {
      tools,
      agent: { timeoutSeconds: 2 },
    });
    const { runId, approvalId } = (await ask()).error;
    await sleep(2100);
    await gateway.approvals.approve(approvalId);
    expect((await status(runId)).error).toMatchObject({
      code: "TIMEOUT",
      message: expect.stringMatching(/agent.timeout_s.*them: refund/),
    });
    expect([ran.length, (await gateway.calls.list({ tool: "hang" })).length]).toEqual([1, 1]);
  });

  test("a caller has at most max_running runs at work", async () => {
    const { ask, requests } = await startAgent([never], { agent: { maxRunning: 1 } });
    void ask("One.");
    await until(() => requests.length);
    expect(codeOf(await ask("Two."))).toBe("RATE_LIMITED");
  });

  test("an answer that the model cut short says so, and an empty one is a failure", async () => {
    const { ask } = await startAgent([
      ({ messages }) => (messages.at(-1).content === "Long." ? { content: "It is", finishReason: "length" } : " "),
    ]);
    expect((await ask("Long.")).notes).toEqual([expect.stringContaining("cut short")]);
    expect([codeOf(await ask("Short.")), codeOf(await ask(" "))]).toEqual(["UPSTREAM_ERROR", "INVALID_INPUT"]);
  });
});

test("the agent follows the config file", async () => {
  const { baseUrl } = await mockModel([(request) => systemIn(request).split("\n")[0]]);
  const config = join(folderWith({ "toolkeep.yaml": "" }), "toolkeep.yaml");
  const gateway = await startGateway({ config });
  const answer = async (name) => {
    const outcome = await gateway.call(`agent.${name}`, { prompt: "Hi." });
    return outcome.value?.answer ?? outcome.error.code;
  };
  for (const name of ["first", "second"]) {
    writeFileSync(
      config,
      `agent: { name: ${name}, provider: openai-compatible, model: m, base_url: "${baseUrl}", instructions: Be ${name}. }`,
    );
    await expect.poll(() => answer(name)).toBe(`Be ${name}.`);
  }
  expect(await answer("first")).toBe("NOT_FOUND");
  writeFileSync(config, "builtins: []");
  await expect.poll(() => answer("second")).toBe("NOT_FOUND");
});
