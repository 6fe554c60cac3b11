import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sql } from "kysely";
import { afterEach, expect, test, vi } from "vitest";
import { StoredLogin } from "../../src/credentials/login/stored-login.ts";
import { adapterFor } from "../../src/features/oauth-server/adapter.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { FailedSignIns } from "../../src/identity/failed-sign-ins.ts";
import { OAuthGrants } from "../../src/identity/oauth/grants.ts";
import { Sessions } from "../../src/identity/sessions.ts";
import { openSqlHelpdesk, tool } from "../../src/index.ts";
import { LegacyMemo } from "../../src/sources/upstream/legacy-memo.ts";
import { Pins } from "../../src/sources/upstream/pins.ts";
import { libraryActor } from "../../src/store/events.ts";
import { migrations } from "../../src/store/format.ts";
import { openStore } from "../../src/store/store.ts";
import { asking, calls, mockModel, quoting } from "../agent/support.ts";
import { queueOf, trailOf } from "../support/features.ts";
import { folderWith, serveHttp, startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { quietLog } from "../support/stores.ts";
import { ciphertextsIn } from "./ciphertexts.ts";
import { newKey, projectOn, rotateKey } from "./rotation-contract.ts";
import { addSealedRows, expectSealedRows } from "./sealed-rows.ts";

// formats/N.db is a store as the release of format N wrote it. Once released it never changes, and must go on opening.
// `KEEP_FORMAT=1 npm test -- formats` writes the file for a new format.

const keptFile = (format) => fileURLToPath(new URL(`formats/${format}.db`, import.meta.url));
const key = "the key of the stores that are kept for tests";
const writtenAt = Date.parse("2026-12-25T12:00:00Z");
const signInLimit = { calls: 1, perSeconds: 600 };
const upstreamOn = (store) => ({
  name: "other",
  target: "other-server",
  store,
  settings: { url: "https://mcp.example.com" },
});

afterEach(() => vi.useRealTimers());

/** The clock stands a moment after the writing, so nothing in the store has expired. */
async function gatewayOn(url, secondsLater, options = {}) {
  vi.useFakeTimers({ toFake: ["Date"], now: writtenAt + secondsLater * 1000, shouldAdvanceTime: true });
  const define = (name, settings) =>
    tool({ name, description: `The ${name} tool.`, input: { type: "object" }, run: (args) => args, ...settings });
  const model = await mockModel([calls(["refund", { amount: 4 }]), quoting]);
  const gateway = await startGateway({
    store: { url, key },
    tools: [
      define("refund", { write: true, risk: "high", preview: () => ({ before: { id: 7 } }) }),
      define("large", { run: () => Array.from({ length: 5000 }, (_, n) => n) }),
    ],
    builtins: ["memory_save", "memory_search", "todo_write", "todo_list", "support"],
    agent: model.agent({ tools: ["refund"] }),
    ...options,
  });
  return { gateway, store: coreOf(gateway).store, ...asking(gateway) };
}

async function fillHelpdesk(url) {
  const helpdesk = await openSqlHelpdesk(url);
  const items = [{ sku: "MUG", name: "Mug", quantity: 2, unit_price_minor: 500 }];
  await helpdesk.importRecords({
    customers: [{ id: "1", name: "Customer 1", email: "customer1@example.com", currency: "EUR" }],
    orders: [
      { id: "11", customer_id: "1", status: "paid", currency: "EUR", paid_minor: 1000, placed_at: "2026-12-01", items },
    ],
    tickets: [{ id: "21", order_id: "11", subject: "Late", body: "Where is it?" }],
  });
  await helpdesk.issueRefund("11", 100, { reason: "Late", by: "desk" });
  await helpdesk.issueCredit("1", 50, { reason: "Late", by: "desk" });
  await helpdesk.addComment("21", { author: "desk", body: "Sorry.", internal: false });
  await helpdesk.close();
}

async function write(url) {
  const failing = await serveHttp((_request, response) => response.writeHead(500).end());
  const { gateway, store, ask } = await gatewayOn(url, 0, { approvals: { notify: { slack: { url: failing.url } } } });
  await fillHelpdesk(url);
  const { token } = await gateway.tokens.create({
    name: "bot",
    tier: "read",
    tools: ["large"],
    owner: "owner@example.com",
  });
  const operator = await gateway.tokens.verify(
    (await gateway.tokens.create({ name: "on-call", operator: true })).token,
  );
  const [pending, done, rejected] = await Promise.all(
    [1, 2, 3].map(async (amount) => (await gateway.call("refund", { amount })).error.approvalId),
  );
  await gateway.approvals.approve(done, { arguments: { amount: 20 } });
  await gateway.approvals.reject(rejected, { reason: "Too large." });
  await gateway.call("approval_status", { approval_id: done, wait_s: 10 });
  await gateway.call("todo_write", { todos: [{ content: "Call back" }] });
  const cut = await callTool(await connect((await gateway.listen(0)).mcpUrl, { token }), "large");
  for (const description of ["As first seen.", "Changed."])
    await new Pins(store, "other").review({ tools: [{ name: "t", description }], filtered: [] }, true);
  await new LegacyMemo(upstreamOn(store)).remember();
  await new StoredLogin(upstreamOn(store)).write({ tokens: { access_token: "an upstream's token" } });
  await new FailedSignIns(store).add("127.0.0.9", "a guess", signInLimit);
  const notice = { id: "other", channel: "another process's", notice: "{}", attempts: 0, due_at: Date.now() };
  await store.db.insertInto("pin_notices").values(notice).execute();
  const [person] = await coreOf(gateway).people.list();
  await addSealedRows(store, person);
  const change = { server: "up", digest: "d", is_accepted: 0 };
  await store.db.insertInto("upstream_changes").values(change).execute();
  const message = { approval_id: pending, channel: "another process's", channel_id: "C1", ts: "1.1" };
  await store.db
    .insertInto("slack_messages")
    .values({ ...message, shown_at: 0, shown_status: "pending", due_at: 0 })
    .execute();
  const granting = (await gateway.call("refund", { amount: 5 })).error.approvalId;
  await gateway.approvals.approve(granting, { grant: { forSeconds: 3600, when: "args.amount == 9" } });
  await gateway.call("approval_status", { approval_id: granting, wait_s: 10 });
  const grants = new OAuthGrants(store);
  const client = {
    client_id: "c",
    client_name: "Notes",
    redirect_host: "client.example",
    resource: "https://example.com/mcp",
  };
  const grantId = await grants.create({ person_id: person.id, ...client }, libraryActor);
  await adapterFor("RefreshToken", store, grants).upsert("a refresh token", { grantId, clientId: "c" }, 3600);
  const { runId, approvalId } = (await ask()).error;
  const session = await new Sessions(store).open(operator.id, 600);
  // What a reader must know travels in the store too, as a memory.
  const ids = { token, session, pending, done, rejected, runId, approvalId, resultId: cut.value.result_id };
  await gateway.call("memory_save", { key: "ids", content: JSON.stringify(ids) });
  await trailOf(gateway).flush();
  // The file is read on other machines, where only work that is tied to no deployment can go on.
  await store.db.updateTable("approvals").set({ deployment: null }).where("status", "=", "pending").execute();
  await store.db.updateTable("agent_runs").set({ deployment: null }).execute();

  const empty = [];
  for (const { name } of await store.db.introspection.getTables()) {
    if (!(await store.db.selectFrom(name).selectAll().executeTakeFirst())) empty.push(name);
  }
  await sql`vacuum into ${`${url}.whole`}`.execute(store.db);
  await gateway.close();
  return { file: `${url}.whole`, empty };
}

function copyOf(file) {
  const url = join(folderWith(), "toolkeep.db");
  copyFileSync(file, url);
  return url;
}

async function expectWhole(url, format = migrations.length, currentKey = key) {
  const { gateway, store, status } = await gatewayOn(url, 120, { store: { url, key: currentKey } });
  const ids = JSON.parse((await gateway.call("memory_search", { query: "ids" })).value.memories[0].content);
  const collect = (id) => gateway.call("approval_status", { approval_id: id, wait_s: 10 });

  expect(await gateway.calls.list({ caller: "bot" })).toMatchObject([{ tool: "large", code: null }]);
  expect((await gateway.call("todo_list")).value.todos).toMatchObject([{ content: "Call back" }]);
  expect((await gateway.call("order_lookup", { order_id: 11 })).value.order).toMatchObject({
    items: [{ sku: "MUG" }],
    refunds: [{ amount_minor: 100 }],
  });
  expect((await gateway.call("customer_lookup", { name: "customer" })).value.customers).toMatchObject([
    { credit_minor: 50 },
  ]);
  expect((await gateway.call("ticket_search", { query: "sorry" })).value.tickets).toMatchObject([{ id: "21" }]);
  if (format > 1) {
    const { deployment } = await queueOf(gateway).get(ids.done);
    expect(deployment.environment).toHaveProperty("the config's path");
    const [person] = await coreOf(gateway).people.list();
    await expectSealedRows(store, person);
    expect((await gateway.approvals.get(ids.pending)).preview.before).toEqual({ id: 7 });
    const grants = new OAuthGrants(store);
    const { grantId } = await adapterFor("RefreshToken", store, grants).find("a refresh token");
    expect([person.email, (await grants.find(grantId)).person_id]).toEqual(["owner@example.com", person.id]);
  }
  expect((await collect(ids.done)).value).toEqual({ amount: 20 });
  expect((await collect(ids.rejected)).error.reason).toBe("Too large.");
  for (const id of [ids.pending, ids.approvalId]) await gateway.approvals.approve(id);
  expect((await collect(ids.pending)).value).toEqual({ amount: 1 });
  await expect.poll(async () => (await status(ids.runId)).value?.answer).toBe('{"amount":4}');
  const client = await connect((await gateway.listen(0)).mcpUrl, { token: ids.token });
  expect((await callTool(client, "read_result", { result_id: ids.resultId, select: "[-1]" })).value).toBe(4999);
  expect((await coreOf(gateway).directory.operator(await new Sessions(store).find(ids.session))).name).toBe("on-call");
  expect(await new FailedSignIns(store).wait("127.0.0.9", signInLimit)).toBeGreaterThan(0);
  expect(JSON.stringify(await new Pins(store, "other").pending())).toMatch(/As first seen.*Changed/);
  expect(await new LegacyMemo(upstreamOn(store)).recall()).toBe(true);
  expect((await new StoredLogin(upstreamOn(store)).read()).tokens.access_token).toBe("an upstream's token");
}

test("the store that is written for keeping has a row of every kind", async () => {
  const { file, empty } = await write(join(folderWith(), "toolkeep.db"));
  // Only PostgreSQL counts calls in the store.
  expect(empty).toEqual(["rate_limits"]);
  await expectWhole(copyOf(file));
  if (process.env.KEEP_FORMAT && !existsSync(keptFile(migrations.length)))
    copyFileSync(file, keptFile(migrations.length));
});

test.each(migrations.map((_, index) => index + 1))("a store of format %i opens whole", (format) =>
  expectWhole(copyOf(keptFile(format)), format),
);

test.each(migrations.map((_, index) => index + 1))(
  "a store of format %i is whole after a key rotation",
  async (format) => {
    const url = copyOf(keptFile(format));
    async function ciphertexts(currentKey) {
      const store = await openStore({ url, key: currentKey }, quietLog);
      return ciphertextsIn(store).finally(() => store.close());
    }
    const before = await ciphertexts(key);
    expect(await rotateKey(projectOn({ url, key }), newKey)).toMatchObject({ exitCode: 0 });
    const after = await ciphertexts(newKey);
    expect([before.length > 10, after.filter((value) => before.includes(value))]).toEqual([true, []]);
    await expectWhole(url, format, newKey);
  },
);
