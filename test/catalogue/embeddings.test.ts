import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { fuse } from "../../src/features/catalogue/embeddings/fusion.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { tool } from "../../src/index.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { freshSqlite } from "../support/stores.ts";
import { company, personalServer } from "../upstream/personal.ts";
import { embeddingsContract, filled, fillers, found, patient } from "./embeddings-contract.ts";
import { embeddingsServer, key } from "./embeddings-server.ts";
import { modelOf, namesOf, openGateway, shop } from "./support.ts";

async function open({ tools = [], embeddings, answer, ...options } = {}) {
  const server = Object.assign(await embeddingsServer(), { answer });
  const gateway = await openGateway({
    tools: [...shop().tools, ...tools],
    embeddings: { ...server.settings, ...embeddings },
    ...options,
  });
  return { server, gateway, store: coreOf(gateway).store };
}

describe("on SQLite", () => embeddingsContract(freshSqlite));

test("finds a tool that shares no word with the query, keeps an exact name first, and embeds a query once", async () => {
  const { gateway, server } = await open();
  expect(await found(await openGateway({ tools: shop().tools }), "zorblat")).toEqual([]);
  expect(await found(gateway, "zorblat")).toEqual(["orders.refund"]);
  expect((await found(gateway, "zorblat list")).slice(0, 2)).toEqual(["orders.list", "orders.refund"]);
  await found(gateway, "zorblat");
  expect(server.queries()).toEqual(["zorblat", "zorblat list"]);
  server.answer = (_, send) => send(200, { data: [{ index: 0, embedding: [0, 1, 0, 0, 1, 0] }] });
  expect((await found(gateway, "orders.list")).slice(0, 2)).toEqual(["orders.list", "orders.refund"]);
});

test("the best of each ranking is in the top five, and a tool with no vector yet keeps its place", () => {
  const hits = (names) => [...names].map((tool) => ({ tool, score: 1 }));
  const order = (fused) => fused.map(({ tool }) => tool).join("");
  expect([...order(fuse(hits("abcdefg"), [..."zbcdefg"], () => true)).slice(0, 5)]).toEqual(
    expect.arrayContaining(["a", "z"]),
  );
  expect(order(fuse(hits("abc"), [..."bc"], (tool) => tool !== "a"))).toBe("abc");
});

test("ranks only what the caller may use, in a group's help too", async () => {
  const { gateway } = await open({ mcpProvider: { surface: "grouped" } });
  const search = async (caller, query) =>
    namesOf((await (await modelOf(gateway, caller)).call("search_tools", { query })).data);
  expect(await search({ tier: "admin" }, "quenfy")).toEqual(["payroll.export"]);
  expect(await search({ tier: "read_write" }, "quenfy")).toEqual([]);
  const help = await gateway.call("orders", { action: "help", params: { query: "zorblat quenfy" } });
  expect(help.value.actions.map(({ action }) => action)).toEqual(["refund"]);
});

test("ranks each person's own list, and nobody else's", async () => {
  const server = await embeddingsServer();
  const upstream = personalServer({
    ann: { tools: { whoami: "Says who.", payroll: "Reads salaries." } },
    "*": { tools: { whoami: "Says who.", tickets: "Reads tickets." } },
  });
  const { connected } = await company({ mcpServers: [upstream.entry], embeddings: server.settings });
  const [ann, bob] = [await connected("ann"), await connected("bob")];
  const search = async (who, query) => namesOf((await who.call("search_tools", { query })).value);
  expect(await search(ann, "quenfy")).toEqual(["up.payroll"]);
  expect(await search(bob, "vimzo")).toEqual(["up.tickets"]);
  expect([await search(bob, "quenfy"), await search(ann, "vimzo")]).toEqual([["up.whoami"], ["up.whoami"]]);
}, 60_000);

test("follows new tools, and embeds only those", async () => {
  const { gateway, server, store } = await open();
  await filled(store, 5);
  await gateway.register(tool({ name: "desk.open", description: "Open a ticket.", run() {} }));
  await filled(store, 6);
  expect([await found(gateway, "vimzo"), server.toolTexts().length]).toEqual([["desk.open"], 6]);
});

test("a search does not wait for a large catalogue to be embedded", async () => {
  const { promise: held, resolve } = withResolvers();
  const answer = ({ input }) => input.length > 1 && held;
  const { gateway, server } = await open({ tools: fillers(100), answer, embeddings: { timeoutSeconds: 20 } });
  await vi.waitFor(() => expect(server.toolTexts()).toHaveLength(32), patient);
  expect([await found(gateway, "refund"), await found(gateway, "zorblat")]).toEqual([["orders.refund"], []]);
  resolve(false);
  await vi.waitFor(async () => expect(await found(gateway, "zorblat")).toEqual(["orders.refund"]), patient);
}, 30_000);

test("a batch that is always refused does not hold up the others", async () => {
  const answer = ({ input }, send) => input[0].startsWith("orders get") && send(400, { error: { message: "No." } });
  const { gateway, store } = await open({ answer, embeddings: { batchSize: 1 } });
  await filled(store, 4);
  expect(await found(gateway, "zorblat")).toEqual(["orders.refund"]);
}, 30_000);

test.each([
  ["hangs", () => true],
  ["drops the connection", (_, _send, response) => response.destroy()],
  ["gives 500", (_, send) => send(500, { error: { message: "Busy." } })],
  ["gives a web page", (_, _send, response) => response.end("<html>")],
  ["gives no embedding", (_, send) => send(200, { data: [] })],
  ["gives zeros", (_, send) => send(200, { data: [{ embedding: [0, 0, 0, 0, 0, 0] }] })],
  ["gives one vector for each token", (_, send) => send(200, { data: [{ embedding: [[1], [2]] }] })],
])("when the endpoint %s, search goes by words, and only one search asks it", async (what, answer) => {
  const { gateway, server, store } = await open({ embeddings: { timeoutSeconds: what === "hangs" ? 0.5 : 20 } });
  await filled(store, 5);
  server.answer = answer;
  for (const query of ["refund", "a refund", "the refund"])
    expect(await found(gateway, query)).toEqual(["orders.refund"]);
  await vi.waitFor(() => expect(server.queries().filter((text) => text !== "ping")).toEqual(["refund"]), patient);
  expect(gateway.logs.filter((line) => line.includes("goes by words alone"))).toHaveLength(1);
});

test("an endpoint that was down from the start is used once it is up", async () => {
  const { gateway, server } = await open({ answer: (_, send) => send(503, {}) });
  expect(await found(gateway, "zorblat")).toEqual([]);
  server.answer = undefined;
  await vi.waitFor(async () => expect(await found(gateway, "zorblat")).toEqual(["orders.refund"]), patient);
}, 30_000);

test("tools are embedded again when the model's vectors change in length", async () => {
  const { gateway, server, store } = await open();
  await filled(store, 5);
  server.padding = 2;
  await vi.waitFor(async () => expect(await found(gateway, "zorblat")).toEqual(["orders.refund"]), patient);
  expect(server.toolTexts()).toHaveLength(10);
}, 30_000);

test("sends the options, at most 500 bytes a text, and no credential", async () => {
  const tools = [tool({ name: "long", description: `Uses ${key}. ${"語".repeat(900)}`, run() {} })];
  const embeddings = { dimensions: 6, queryPrefix: "query ", toolPrefix: "document " };
  const { gateway, server, store } = await open({ tools, embeddings });
  await filled(store, 6);
  await found(gateway, `refund ${key}`);
  expect(server.requests.at(-1)).toEqual({
    model: "small",
    input: ["query refund [redacted]"],
    dimensions: 6,
    encoding_format: "float",
  });
  expect(server.toolTexts()).toContain("document orders refund: Refund an order.");
  expect(server.toolTexts().filter((text) => Buffer.byteLength(text) > 500 || text.includes(key))).toEqual([]);
});

test("a key that the endpoint refuses and quotes is in no log", async () => {
  const { gateway } = await open({ embeddings: { apiKey: "sk-wrong-0123456789" } });
  await found(gateway, "refund");
  expect(gateway.logs.join()).toContain("Incorrect key: Bearer [redacted]");
  expect(gateway.logs.join()).not.toContain("sk-wrong");
});

test("doctor checks the endpoint and its key", async () => {
  const { settings } = await embeddingsServer();
  const doctor = (api_key) => {
    const embeddings = { base_url: settings.baseUrl, model: "small", api_key, timeout_s: 20 };
    return toolkeep(folderWith({ "toolkeep.yaml": JSON.stringify({ embeddings }) }), ["doctor"]);
  };
  expect((await doctor(key)).stdout).toContain("small gives 6 dimensions.");
  expect((await doctor("sk-wrong-0123456789")).stdout).toContain("HTTP 401: Incorrect key: Bearer [redacted]");
}, 60_000);

test("follows the config file", async () => {
  const { settings } = await embeddingsServer();
  const config = join(folderWith({ "toolkeep.yaml": "{}" }), "toolkeep.yaml");
  const gateway = await openGateway({ config, tools: shop().tools });
  const foundWith = async (embeddings) => {
    writeFileSync(config, JSON.stringify({ embeddings }));
    await coreOf(gateway).configWatch.reload();
    return found(gateway, "zorblat");
  };
  const embeddings = { base_url: settings.baseUrl, model: "small", api_key: key, timeout_s: 20 };
  expect([await foundWith(embeddings), await foundWith(undefined)]).toEqual([["orders.refund"], []]);
});

function withResolvers() {
  let resolve;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
