import { expect, test } from "vitest";
import { exportLines } from "../../src/features/audit/export.ts";
import { ToolError, unwrap } from "../../src/index.ts";
import { startShop } from "../approvals/shop.ts";
import { startGateway } from "../support/gateway.ts";
import { anyTool } from "../support/tools.ts";

async function rowFor(args, options, gatewayOptions) {
  const gateway = await startGateway({ tools: [anyTool("t", options)], ...gatewayOptions });
  await gateway.call("t", args, { caller: { id: "u1", name: "reporter" } });
  return (await gateway.calls.list())[0];
}

test("a row says who called what, with which arguments, and how it ended", async () => {
  const run = (args) => {
    args.n = "changed by the handler";
    throw new ToolError("NOT_FOUND", "no such thing");
  };
  expect(await rowFor({ n: 1 }, { run, input: { type: "object" } })).toEqual({
    id: expect.stringMatching(/^\w+$/),
    started_at: expect.stringMatching(/Z$/),
    tool: "t",
    caller: "reporter",
    caller_id: "u1",
    caller_kind: "app",
    person_id: null,
    person: null,
    roles: null,
    client: null,
    address: null,
    entry: "library",
    tier: "read",
    arguments: { n: 1 },
    code: "NOT_FOUND",
    error: "no such thing",
    effect: "allow",
    duration_ms: expect.any(Number),
    parent_id: null,
    run_id: null,
  });
});

test.each([
  [["card.number"], { card: { number: "4111", kind: "visa" } }, { card: { number: "[redacted]", kind: "visa" } }],
  [["cards.*.number"], { cards: [{ number: "4111" }] }, { cards: [{ number: "[redacted]" }] }],
  [["cards[].number"], { cards: [{ number: "4111" }] }, { cards: [{ number: "[redacted]" }] }],
  [["cards.number"], { cards: [{ number: "4111" }] }, { cards: [{ number: "[redacted]" }] }],
  [["card.number"], { card: '{"number":"4111"}' }, { card: "[redacted]" }],
  [[], { login: '{"password":"x"}' }, { login: "[redacted]" }],
  [
    [],
    { user: { Password: "x", apiKey: "y" }, headers: { "X-Auth-Token": "z" } },
    { user: { Password: "[redacted]", apiKey: "[redacted]" }, headers: { "X-Auth-Token": "[redacted]" } },
  ],
  ...["password_confirmation", "new_password2", "passwordConfirm", "oldpassword", "User.Password", "user[token]"].map(
    (name) => [[], { [name]: "x", password_policy: "long" }, { [name]: "[redacted]", password_policy: "long" }],
  ),
  [[], { max_tokens: 5, page_token: "p2", key: "title" }, { max_tokens: 5, page_token: "p2", key: "title" }],
])("redact %j turns %j into %j", async (redact, args, expected) => {
  expect((await rowFor(args, { redact })).arguments).toEqual(expected);
});

test("a redacted value does not come back through the error's message", async () => {
  const row = await rowFor(
    { pin: "4111" },
    { redact: ["pin"], run: ({ pin }) => new ToolError("INVALID_INPUT", `${pin} is wrong`) },
  );
  expect(row.code).toBe("INVALID_INPUT");
  expect(JSON.stringify({ ...row, id: "", started_at: "", duration_ms: 0 })).not.toContain("4111");
});

test("nor through the row of a call that passes that error on, or of a misspelt name", async () => {
  const refund = { redact: ["card"], run: ({ card }) => new ToolError("INVALID_INPUT", `${card} is wrong`) };
  const args = { amount: 5, card: "card-4111" };
  const outer = anyTool("outer", { run: async (_args, ctx) => unwrap(await ctx.call("charge", args)) });
  const shop = await startShop({ refund, tools: [outer, anyTool("charge", refund)] });
  const id = await shop.ask(args);
  await shop.approvals.approve(id);
  for (const { error } of [await shop.collect(id), await shop.call("outer")])
    expect(error.message).toBe("card-4111 is wrong");
  await shop.call("refnud", args);
  const rows = await shop.calls.list();
  expect(rows[0]).toMatchObject({ code: "NOT_FOUND", arguments: { amount: 5, card: "[redacted]" } });
  expect(JSON.stringify(rows)).not.toContain("card-4111");
});

test("a configured secret is redacted wherever it stands", async () => {
  const key = "k".repeat(32);
  expect((await rowFor({ note: `use ${key}` }, {}, { store: { key } })).arguments).toEqual({ note: "use [redacted]" });
});

test("large arguments are cut, and keep their small fields where they can", async () => {
  expect((await rowFor({ path: "a.txt", text: "x".repeat(1e6) })).arguments).toEqual({
    path: "a.txt",
    text: expect.stringMatching(/^x{500}… \(1000000 characters\)$/),
  });
  expect(JSON.stringify(await rowFor({ list: Array(1e5).fill(1) })).length).toBeLessThan(9000);
});

test("an exported cell is never a formula, and a row is one line", async () => {
  const lines = [];
  for await (const line of exportLines(
    [{ id: "1", tool: "=cmd()", caller: ' +"x"\n', error: "@a", duration_ms: 1.5 }],
    "csv",
  ))
    lines.push(line);
  expect(lines[1]).toContain(`"'=cmd()","' +""x""\\u000a"`);
  expect(lines[1]).toContain(`"'@a",1.5`);
});
