import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { anyTool } from "../support/tools.ts";
import { apiKey, asking, shop } from "./support.ts";

/** A provider on loopback. `answer` gives a stream's events, or a status and a JSON body. */
async function providerThat(provider, answer, more = {}) {
  const seen = [];
  const { url } = await serveHttp(async (request, response) => {
    const asked = { path: request.url, headers: request.headers };
    if (request.method === "POST") seen.push(Object.assign(asked, { body: await json(request) }));
    const reply = answer(asked, seen);
    if (!Array.isArray(reply))
      return response.writeHead(reply.status, { "content-type": "application/json" }).end(JSON.stringify(reply.body));
    const events = reply.map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
  });
  return { seen, agent: { name: "support", provider, model: "mock", baseUrl: `${url}/v1`, apiKey, ...more } };
}

const askOnce = async (agent, prompt) => asking(await startGateway({ agent, tools: shop().tools })).ask(prompt);

/** Runs to the gate of `refund`, and goes on in a new gateway that has `added` tools. */
async function acrossRestart(agent, added = []) {
  const { tools, ran } = shop();
  const store = { url: join(folderWith(), "toolkeep.db") };
  const first = await startGateway({ agent, tools, store });
  const { error } = await asking(first).ask();
  expect(error.code).toBe("APPROVAL_PENDING");
  await first.close();
  const next = await startGateway({ agent, tools: [...tools, ...added], store });
  await next.approvals.approve(error.approvalId);
  return { outcome: await asking(next).status(error.runId), ran: ran.map(([name]) => name) };
}

describe("Anthropic", () => {
  const failure = (type, message) => ({ type: "error", error: { type, message } });
  const start = { type: "message_start", message: { id: "msg_1", model: "mock", usage: { input_tokens: 9 } } };
  const block = (index, content_block, delta) => [
    { type: "content_block_start", index, content_block },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
  const end = (stop_reason) => [
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  ];
  const saying = (text) => [
    start,
    ...block(0, { type: "text", text: "" }, { type: "text_delta", text }),
    ...end("end_turn"),
  ];
  const calling = (name, signature) => [
    start,
    ...block(0, { type: "thinking", thinking: "" }, { type: "signature_delta", signature }),
    ...block(
      1,
      { type: "tool_use", id: `toolu_${name}`, name, input: {} },
      { type: "input_json_delta", partial_json: "{}" },
    ),
    ...end("tool_use"),
  ];

  /** Signs thinking with the tools before it, and checks that as the Messages API does. */
  function binding({ body, headers }) {
    const prefix = body.tools.map(({ name }) => name).join();
    const thoughts = body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "thinking");
    const drops =
      body.thinking?.block_binding?.prefix_mismatch_behavior === "drop_block" &&
      headers["anthropic-beta"].includes("thinking-binding-controls-2026-08-01");
    if (!drops && thoughts.some(({ signature }) => signature !== prefix)) {
      const message = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
      return { status: 400, body: failure("invalid_request_error", message) };
    }
    return thoughts.length < 2 ? calling(["refund", "lookup"][thoughts.length], prefix) : saying("Done.");
  }

  test("a run whose tools changed while it waited goes on without its stale thinking", async () => {
    const { agent, seen } = await providerThat("anthropic", binding, { maxRetries: 0 });
    const { outcome, ran } = await acrossRestart(agent, [anyTool("added")]);
    expect([outcome.value?.answer, ran]).toEqual(["Done.", ["refund", "lookup"]]);
    expect(seen.map(({ body }) => body.thinking?.type)).toEqual([undefined, undefined, "adaptive", "adaptive"]);
  });

  test("a run whose tools are the same keeps its thinking, and sends no option that older models lack", async () => {
    const { agent, seen } = await providerThat("anthropic", binding);
    expect((await acrossRestart(agent)).outcome.value?.answer).toBe("Done.");
    expect(seen.map(({ body }) => body.thinking)).toEqual([undefined, undefined, undefined]);
  });

  const overloaded = [...calling("note", "s").slice(0, -2), failure("overloaded_error", "Overloaded")];

  test("an overloaded_error within a stream is tried again, and that stream's call is not made", async () => {
    const { agent } = await providerThat("anthropic", (_, seen) => (seen.length === 1 ? overloaded : saying("Done.")));
    const { tools, ran } = shop();
    const { value } = await asking(await startGateway({ agent, tools })).ask();
    expect([value?.answer, ran]).toEqual(["Done.", []]);
  });

  test.each([
    ["an overloaded_error", overloaded, 2],
    ["a fault of the request's", [start, failure("invalid_request_error", "No.")], 1],
  ])("%s within a stream ends the run after its tries", async (_name, events, tries) => {
    const { agent, seen } = await providerThat("anthropic", () => events, { maxRetries: 1 });
    expect([(await askOnce(agent)).error.code, seen.length]).toEqual(["UPSTREAM_ERROR", tries]);
  });
});

const quota = { type: "insufficient_quota", code: "insufficient_quota", message: "Quota exceeded.", param: null };

test.each([
  ["openai", { status: 429, body: { error: quota } }],
  ["openai", [{ type: "error", sequence_number: 0, error: quota }]],
  ["openai-compatible", { status: 429, body: { error: quota } }],
  ["openai-compatible", { status: 402, body: { error: { message: "Insufficient Balance" } } }],
  [
    "anthropic",
    { status: 400, body: { error: { type: "invalid_request_error", message: "Your credit balance is too low" } } },
  ],
])("an account at %s with no credit is no rate limit, and is not tried again (%#)", async (provider, reply) => {
  const { agent, seen } = await providerThat(provider, () => reply);
  const { error } = await askOnce(agent);
  expect(error).toMatchObject({ code: "FORBIDDEN", message: expect.stringContaining("billing") });
  expect([error.retryAfterSeconds, seen.length]).toEqual([undefined, 1]);
});

const chunks = (delta, more = {}) => [
  { id: "c", choices: [{ index: 0, delta: { role: "assistant", ...delta } }], ...more },
  { id: "c", choices: [{ index: 0, delta: {}, finish_reason: "stop" }], ...more },
];
const toolCall = (name, more = {}) => ({
  id: `call_${name}`,
  type: "function",
  function: { name, arguments: "{}" },
  ...more,
});

test("Gemini gets each thought signature back, in the next step and after a restart", async () => {
  const { agent } = await providerThat("openai-compatible", ({ body }) => {
    const made = body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
    if (made.some((call) => call.extra_content?.google?.thought_signature !== `signed ${call.function.name}`))
      return { status: 400, body: { error: { message: "Function call is missing a thought_signature." } } };
    const name = ["lookup", "refund"][made.length];
    const extra_content = { google: { thought_signature: `signed ${name}` } };
    return chunks(name ? { tool_calls: [toolCall(name, { extra_content })] } : { content: "Done." });
  });
  const { outcome, ran } = await acrossRestart(agent);
  expect([outcome.value?.answer, ran]).toEqual(["Done.", ["lookup", "refund"]]);
});

describe("Ollama", () => {
  const long = "Sum up the ledger of the north site. ".repeat(700);
  const loaded = (context_length) => ({ status: 200, body: { models: [{ name: "mock:latest", context_length }] } });
  const ollama = (ps, system_fingerprint = "fp_ollama") =>
    providerThat("openai-compatible", ({ path }) =>
      path === "/api/ps" ? ps : chunks({ content: "Done." }, { system_fingerprint }),
    );

  test("a prompt that it cut ends the run, with the setting that mends it", async () => {
    const { agent } = await ollama(loaded(4096));
    expect((await askOnce(agent, "Short.")).value.answer).toBe("Done.");
    expect((await askOnce(agent, long)).error).toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringMatching(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/),
    });
  });

  test.each([
    ["its context is large enough", loaded(64_000), undefined],
    ["a proxy hides its own API", { status: 404, body: {} }, undefined],
    ["the endpoint is another's", loaded(4096), "fp_other"],
  ])("a long prompt is answered when %s", async (_name, ps, fingerprint) => {
    const { agent } = await ollama(ps, fingerprint);
    expect((await askOnce(agent, long)).value.answer).toBe("Done.");
  });
});
