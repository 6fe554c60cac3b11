import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Dialogue } from "../../src/cli/commands/agent/dialogue.ts";
import { Terminal } from "../../src/cli/commands/agent/terminal.ts";
import { ApprovalService } from "../../src/features/approvals/service.ts";
import { openCore } from "../../src/gateway/core.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { localCaller } from "../../src/model/principal.ts";
import { examine } from "../../src/ops/doctor/doctor.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { never } from "../support/tools.ts";
import { calls, mockModel, quoting, startAgent, until } from "./support.ts";

describe("at a terminal", () => {
  async function sitDown(script, options?) {
    const started = await startAgent(script, options);
    const [stdin, stdout, stderr] = [1, 2, 3].map(() => Object.assign(new PassThrough(), { isTTY: true }));
    const screen = { out: "", err: "" };
    stdout.on("data", (chunk) => (screen.out += chunk));
    stderr.on("data", (chunk) => (screen.err += chunk));
    const terminal = new Terminal({ stdin, stdout, stderr });
    onTestFinished(() => terminal.close());
    const dialogue = new Dialogue(coreOf(started.gateway), terminal, localCaller(), { isChat: true });
    const reply = (question, line) => until(() => screen.err.includes(question)).then(() => stdin.write(`${line}\n`));
    return {
      ...started,
      stdin,
      screen,
      reply,
      say: (prompt) => dialogue.say(prompt).then((outcome) => dialogue.report(outcome)),
    };
  }

  test("calls are shown, a yes approves, and no control character reaches the screen", async () => {
    const { say, reply, screen, ran } = await sitDown([
      calls(["lookup"], ["refund", { to: "a\u202Eb" }]),
      "Done\u001B[2J.",
    ]);
    const said = say("Help.");
    await reply("Approve?", "y");
    expect([await said, ran.length, screen.out]).toEqual([true, 2, "Done\\u001b[2J.\n"]);
    expect(screen.err).toMatch(/→ lookup \{\}\n→ refund .*"to": "a\\u202eb"/s);
  });

  test("a yes typed ahead approves nothing, and the reason for a no reaches the model", async () => {
    const { say, reply, screen, ran, stdin } = await sitDown([calls(["refund"]), quoting]);
    stdin.write("y\ny");
    const said = say("Help.");
    await reply("Approve?", "");
    await reply("Why not?", "Too much.");
    await said;
    expect([JSON.parse(screen.out).reason, ran]).toEqual(["Too much.", []]);
  });

  test("a gated call that got an earlier call's result says that it did not run", async () => {
    const { say, reply, screen, ran } = await sitDown([calls(["refund"], ["refund"]), "Done."]);
    await Promise.all([say("Help."), reply("Approve?", "y")]);
    expect([ran.length, screen.err]).toEqual([1, expect.stringContaining("It did not run again.")]);
  });

  test("a yes short of the quorum waits for the other vote, and its grant passes the agent's next call", async () => {
    const policy = { rules: [{ name: "two", tools: ["refund"], effect: "approve", quorum: 2 }] };
    const script = [calls(["refund", { n: 1 }]), calls(["refund", { n: 2 }]), calls(["refund", { n: 3 }]), "Done."];
    const { say, reply, screen, ran, gateway } = await sitDown(script, { policy });
    const { id } = await gateway.tokens.create({ name: "second", operator: true });
    const second = new ApprovalService(coreOf(gateway), "dashboard", undefined, { caller: localCaller(id) });
    const said = say("Help.");
    await reply("Approve?", "y");
    await until(() => screen.err.includes("It has 1 of 2"));
    const [request] = await gateway.approvals.list();
    expect(ran).toEqual([]);
    for (const voter of [gateway.approvals, second]) await voter.approve(request.id, { grant: { forSeconds: 60 } });
    expect([await said, ran.length, screen.err.match(/Approve\?/g).length]).toEqual([true, 3, 1]);
  });

  test("a question is answered", async () => {
    const { say, reply, screen } = await sitDown([calls(["ask_human", { question: "Which colour?" }]), quoting], {
      builtins: ["ask_human"],
    });
    await Promise.all([say("Help."), reply("Your answer", "Green.")]);
    expect([screen.err, screen.out]).toEqual([
      expect.stringContaining("Which colour?"),
      expect.stringContaining("Green."),
    ]);
  });

  test("leaving cancels the run and its request", async () => {
    const { say, screen, stdin, gateway } = await sitDown([calls(["refund"])]);
    const said = say("Help.");
    await until(() => screen.err.includes("Approve?"));
    stdin.end();
    expect([await said, await gateway.approvals.list()]).toEqual([false, []]);
  });

  test("leaving while the model thinks cancels the run, so that no server goes on with it", async () => {
    const { say, stdin, requests, screen } = await sitDown([never]);
    const said = say("Help.");
    await until(() => requests.length);
    stdin.write("\u0003");
    expect([await said, screen.err]).toEqual([false, "The run was cancelled.\n"]);
  });

  test("the same words twice are two turns", async () => {
    const { say, screen } = await sitDown([({ messages }) => `${messages.length}`]);
    for (const _ of [1, 2, 3]) await say("Go on.");
    expect(screen.out).toBe("2\n4\n6\n");
  });
});

describe("with no terminal", () => {
  async function project(script, mock?) {
    const { baseUrl } = await mockModel(script, mock);
    const agent = { provider: "openai-compatible", model: "mock", base_url: baseUrl };
    const config = { agent, builtins: ["calculate"], tool_overrides: { calculate: { risk: "high" } } };
    return folderWith({ "toolkeep.yaml": JSON.stringify(config) });
  }

  test("agent run never approves, and the same command collects the answer after a decision", async () => {
    const folder = await project([calls(["calculate", { expression: "6*7" }]), quoting]);
    const first = await toolkeep(folder, ["agent", "run", "Work it out."], { input: "y\ny\n" });
    expect([first.exitCode, first.stdout, first.stderr]).toEqual([
      1,
      "",
      expect.stringMatching(/→ calculate.*APPROVAL_PENDING/s),
    ]);
    const operator = await startGateway({ store: { url: `${folder}/.toolkeep/toolkeep.db` } });
    await operator.approvals.approve(/ap_\w+/.exec(first.stderr)[0]);
    const second = await toolkeep(folder, ["agent", "run", "Work it out.", "--json"]);
    expect([second.exitCode, JSON.parse(second.stdout).answer]).toEqual([0, expect.stringContaining("42")]);
    expect((await toolkeep(folder, ["agent", "run", "Work it out."])).stderr).toContain("did not run again");
  });

  test("agent chat takes one prompt a line, in one conversation", async () => {
    const folder = await project([
      ({ messages }) =>
        messages
          .filter(({ role }) => role === "user")
          .map(({ content }) => content)
          .join("+"),
    ]);
    const { exitCode, stdout, stderr } = await toolkeep(folder, ["agent", "chat"], { input: "a\r\n\nb\nb\n" });
    expect([exitCode, stdout, stderr]).toEqual([0, "a\na+b\na+b+b", expect.stringContaining("--conversation conv_")]);
  });

  test("a reader that begins late gets the whole of a long answer", async () => {
    const answer = "word ".repeat(200_000);
    const chat = toolkeep(await project([answer], { chunkSize: 50_000 }), ["agent", "chat"], {
      input: "a\n",
      buffer: false,
    });
    chat.stdout.pause();
    await once(chat.stderr, "data");
    expect((await text(chat.stdout)).length).toBe(answer.length + 1);
  });

  test("an agent that is off names its variable", async () => {
    const folder = folderWith({ "toolkeep.yaml": "agent: { provider: openai, model: '${NO_SUCH_MODEL}' }" });
    const { exitCode, stderr } = await toolkeep(folder, ["agent", "run", "Hi."]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("The agent is off: the variable NO_SUCH_MODEL")]);
  });
});

test("doctor names a missing key, a pattern that matches nothing, and an agent that strangers can run", async () => {
  const { baseUrl, requests } = await mockModel([]);
  const agent = { provider: "anthropic", model: "mock", base_url: baseUrl, tools: ["calculat"] };
  const config = { agent, builtins: ["calculate"], auth: { unauthenticated_tier: "read" } };
  vi.stubEnv("ANTHROPIC_API_KEY", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const findings = await examine(`${folderWith({ "toolkeep.yaml": JSON.stringify(config) })}/toolkeep.yaml`, openCore);
  expect(findings.filter(({ subject }) => subject === "agent")).toMatchObject([
    { level: "fail", message: expect.stringContaining("ANTHROPIC_API_KEY") },
    { level: "warn", message: expect.stringContaining('did you mean "calculate"') },
    { level: "warn", message: expect.stringContaining("without a token") },
  ]);
  expect(requests).toEqual([]);
});
