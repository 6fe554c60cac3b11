import { expect, test, vi } from "vitest";
import { findDestinations } from "../../src/policy/destinations/find.ts";
import { destinationPaths } from "../../src/registry/destinations/paths.ts";
import { Plan } from "../../src/sources/graphql/plan.ts";
import { convertSchema } from "../../src/sources/graphql/schema/convert.ts";
import { Schema } from "../../src/sources/graphql/schema/schema.ts";
import { toolOf } from "../../src/sources/graphql/tool.ts";
import { startCompany } from "../connections/company.ts";
import { startTracker } from "../connections/tracker.ts";
import { json } from "../openapi/api.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { shop, typeDefs, yogaShop } from "./shop.ts";

const convert = (text, rules = {}) => convertSchema({ name: "shop", label: "It", bytes: Buffer.from(text), ...rules });
const namesIn = (text, rules?) => convert(text, rules).tools.map(({ name }) => name.slice("shop.".length));

test("a schema is read as people save it", async () => {
  const { server, names } = await shop();
  const body = JSON.stringify({ query: server.requests[0].query });
  const saved = await (
    await fetch(server.url, { method: "POST", body, headers: { "content-type": "application/json" } })
  ).json();
  const forms = [saved, saved.data, saved.data.__schema].map((form) => JSON.stringify(form));
  for (const text of [...forms, typeDefs, Buffer.from(`\ufeff${typeDefs}`, "utf16le")])
    expect(namesIn(text).sort()).toEqual(names().sort());

  const subgraph = convert(
    'extend type Query { at: AWSDateTime @aws_iam } extend type Query { me: ID @key(fields: "id") }',
  );
  expect([subgraph.tools.length, subgraph.warnings]).toEqual([
    2,
    ["undeclared types are read as scalars: AWSDateTime"],
  ]);
  expect(namesIn("schema { query: Root } type Root { getURL: ID } type Subscription { a: ID }")).toEqual(["get_url"]);
  expect(() => convert("type Query {\n  a ID }")).toThrow(/It is not a GraphQL schema: .* \(line 2, column 5\)/);
  expect(() => convert('{"openapi": "3.0.0"}')).toThrow('no "__schema"');
  expect(() => convert("type Order { id: ID }")).toThrow("no queries and no mutations");
});

test("include and exclude take names, field names, globs and tags, and a misspelt exclude gives no tools", () => {
  expect(namesIn(typeDefs, { include: ["order*", "createOrder"], exclude: ["shop.orders"] }).sort()).toEqual([
    "create_order",
    "order",
    "order_delete",
  ]);
  expect(namesIn(typeDefs, { include: ["stock"], exclude: [{ tag: "mutation" }] })).toEqual(["stock_query"]);
  expect(convert(typeDefs, { exclude: ["order_delte"] })).toMatchObject({
    tools: [],
    problem: expect.stringContaining('did you mean "order_delete"'),
  });
});

test("filters that all lead to each other give a schema of bounded size", () => {
  const numbers = Array.from({ length: 40 }, (_, n) => n);
  const filters = numbers.map((n) => `input F${n} { ${numbers.map((other) => `f${other}: F${other}`).join(" ")} }`);
  const { tools, types } = convert(`${filters.join("\n")} type Query { rows(where: F0): Int }`);
  const listed = toolOf(tools[0], new Schema(types), {}, undefined).input["~standard"].jsonSchema.input();
  expect(Object.keys(listed.properties.where.properties)).toHaveLength(40);
  expect(JSON.stringify(listed).length).toBeLessThan(5000);
});

test("a server that is down at the start, and knows only the old introspection, is loaded when it is back", async () => {
  const server = await yogaShop();
  server.answer = json({}, 503);
  const { health, value, gateway } = await shop({ server, headers: { "X-Api-Key": "key-0123456789" } });
  expect(health()).toMatchObject({ kind: "graphql", state: "failing", message: expect.stringContaining("HTTP 503") });
  const refusal = json({ errors: [{ message: "Cannot query field." }] }, 400);
  server.answer = (response, { query }) => (/isOneOf|args\(/.test(query) ? refusal(response) : undefined);
  await vi.waitFor(() => expect(health()).toMatchObject({ state: "ready", unverified: true }), 25_000);
  expect(await value("echo", { meta: "key-0123456789" })).toEqual({ meta: "[redacted]" });
  expect(server.requests.every(({ headers }) => headers["x-api-key"] === "key-0123456789")).toBe(true);
  expect(gateway.logs.join()).toContain("shop now gives");
});

test("a server that refuses introspection is told apart, and served from a file by the CLI", async () => {
  const server = await yogaShop();
  const refusal = json({ errors: [{ message: "Introspection is off." }] });
  server.answer = (response, { query }) => (query.includes("__schema") ? refusal(response) : undefined);
  expect((await shop({ server })).health().message).toMatch(/Introspection is off\. .* name a file under schema/);
  const folder = folderWith({
    "shop.graphql": typeDefs,
    "toolkeep.yaml": `graphql:\n  - { name: shop, url: "${server.url}", schema: ./shop.graphql }\n`,
  });
  const { stdout } = await toolkeep(folder, ["call", "shop.order", '{"id": 7, "fields": ["customer.name"]}']);
  expect(JSON.parse(stdout)).toEqual({ customer: { name: "Acme" } });
});

test("rules, masks, destinations, previews and search apply to its tools", async () => {
  const preview = async (_args, ctx) => ({ before: (await ctx.call("shop.order", { id: "1" })).value });
  const { gateway, tool, server } = await shop({
    gateway: {
      tools: [anyTool("close", { write: true, risk: "high", preview })],
      toolOverrides: { "shop.*": { mask: { fields: ["ssn"] } } },
      policy: { rules: [{ name: "not-seven", tools: ["shop.order"], when: 'args.id == "7"', effect: "deny" }] },
      mcpProvider: { surface: "search" },
    },
  });
  const { token } = await gateway.tokens.create({ name: "agent", tier: "read_write" });
  const client = await connect((await gateway.listen({ port: 0 })).mcpUrl, { token });
  const call = (name, args) => callTool(client, "call_tool", { name, arguments: args });
  expect((await call("shop.order", { id: 7 })).error.rule).toBe("not-seven");
  const { value: hits } = await call("shop.search", { text: "" });
  expect([hits[1].code, JSON.stringify(hits).includes("078")]).toEqual(["X", false]);
  expect(destinationPaths(tool("send_receipt")).paths).toEqual(["input.recipient", "input.logo"]);
  expect((await call("shop.send_receipt", { input: { recipient: "a@example.org" } })).error.code).toBe(
    "APPROVAL_PENDING",
  );
  expect(server.ran).toEqual([]);
  const { error } = await gateway.call("close");
  expect((await gateway.approvals.get(error.approvalId)).preview.before).toMatchObject({ id: "1" });
  const found = await callTool(client, "search_tools", { query: "delete an order" });
  expect(/shop[._]\w+/.exec(JSON.stringify(found.value))[0]).toMatch(/order_delete/);
});

test("a write's `fields` is no link, though its paths look like hosts", async () => {
  const { tool } = await shop();
  const args = { recipient: "a@example.com", fields: ["order.customer.friends.name"] };
  const pathsIn = (given) => findDestinations(tool("share_order"), given).map(({ path }) => path);
  expect(pathsIn(args)).toEqual(["recipient"]);
  expect(pathsIn({ ...args, note: args.fields[0] })).toEqual(["recipient", "note"]);
});

test("a namespace's fields are tools, a payload's are not, and no query leads into one", () => {
  const sdl = `
    type Query { pages: PageQuery, tools: JobOps }
    type PageQuery { one(id: ID!): String }
    type Mutation { graph(id: ID!): GraphMutation, jobs: JobOps, mail: Mail, createUser: CreateUserMutation }
    type GraphMutation { rename(id: ID!): String }
    type JobOps { flush: Boolean }
    type Mail { send(to: String!): Boolean }
    type CreateUserMutation { ok: Boolean }`;
  expect(namesIn(sdl)).toEqual(["pages_one", "graph_rename", "jobs_flush", "mail_send", "create_user"]);
  const { tools, types, skipped } = convert(sdl);
  expect(skipped).toEqual(["tools is skipped: it returns JobOps, whose fields are operations"]);
  expect(new Plan(tools[1], new Schema(types)).document({ id: "g", rename_id: "r" })).toMatchObject({
    query: "mutation graph_rename($id:ID!,$id_1:ID!){graph(id:$id){rename(id:$id_1)}}",
    variables: { id: "g", id_1: "r" },
  });
});

test("a misspelt guard puts it out of service, and its name is no other source's", async () => {
  const { health, server } = await shop({ gateway: { toolOverrides: { "shop.create_ordr": { risk: "high" } } } });
  expect(health()).toMatchObject({ state: "failing", tools: 0, message: expect.stringContaining("shop.create_order") });
  const entry = { name: "shop", url: server.url };
  await expect(startGateway({ graphql: [entry], mcpServers: [entry] })).rejects.toThrow("another source");
});

test("with per_user each person sends their own credential, and the shared one only reads the schema", async () => {
  const server = await yogaShop();
  const entry = { name: "tracker", url: server.url, headers: { Authorization: "Bearer for-the-schema" } };
  const { person, core } = await startCompany({ graphql: [{ ...entry, perUser: { fields: { token: {} } } }] });
  await core.sources.started();
  const ann = await person("ann");
  expect((await ann.call("tracker_order", { id: "1" })).error).toMatchObject({
    code: "FORBIDDEN",
    connect_url: ann.link,
  });
  await ann.paste("the-key-of-ann");
  expect((await ann.api("POST me/connections/tracker/test")).body.ok).toBe(true);
  expect((await ann.call("tracker_order", { id: "1" })).value.id).toBe("1");
  expect(server.requests.map(({ headers }) => headers.authorization.slice("Bearer ".length))).toEqual([
    "for-the-schema",
    "the-key-of-ann",
    "the-key-of-ann",
  ]);
});

test("a person's OAuth token is renewed after a 401, and their mutation runs once", async () => {
  const [server, issuer] = [await yogaShop(), await startTracker()];
  const { perUser } = issuer.withOAuth();
  const { person, core } = await startCompany({ graphql: [{ name: "tracker", url: server.url, perUser }] });
  await core.sources.started();
  const ann = await person("ann");
  await ann.browser.open(ann.link);
  const [first] = issuer.users.keys();
  server.answer = (response, { headers }) =>
    headers.authorization === `Bearer ${first}` ? json({}, 401)(response) : undefined;
  expect((await ann.call("tracker_create_order", { total: 1 })).ok).toBe(true);
  expect([server.ran, issuer.refreshes]).toEqual([["createOrder"], 1]);
  expect(issuer.users.get(server.last.headers.authorization.slice("Bearer ".length))).toBe("ann");
});

test("doctor counts its tools, and fails while its schema cannot be had", async () => {
  const server = await yogaShop();
  const folder = folderWith({ "toolkeep.yaml": `graphql: [{ name: shop, url: "${server.url}" }]` });
  expect(await toolkeep(folder, ["doctor"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/shop.*18 tools/),
  });
  server.answer = json({}, 503);
  expect(await toolkeep(folder, ["doctor"])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/shop.*HTTP 503/),
  });
});
