import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { resolveTool } from "../../src/registry/resolve.ts";
import { ToolIndex } from "../../src/registry/search/tool-index.ts";
import { wordsOf } from "../../src/registry/search/words.ts";
import { anyTool } from "../support/tools.ts";

/** The specialised cousins come first, so that no tie can pass a test. */
const operations = [
  ["GET /invoices/{id}/reminders/settings", "getInvoiceReminderSettings", "Get the reminder settings of an invoice"],
  ["POST /invoices/{id}/lines", "createInvoiceLine", "Create an invoice line"],
  ["DELETE /invoices/{id}/lines/{line}", "deleteInvoiceLine", "Delete an invoice line"],
  ["POST /v0/invoices", "createInvoiceOld", "Create an invoice", { deprecated: true }],
  ["GET /invoices/{id}", "getInvoice", "Get an invoice"],
  ["GET /invoices", "invoices", "All invoices"],
  ["POST /invoices", "createInvoice", "Create an invoice"],
  ["PATCH /invoices/{id}", "patchInvoice", "", { input: z.object({ state: z.enum(["paid", "closed"]) }) }],
  ["DELETE /invoices/{id}", "destroyInvoice", ""],
  ["GET /users/{id}", "getUser", "Get a user"],
  ["GET /user", "getAuthenticatedUser", "Get the authenticated user"],
  ["GET /organizations/{id}/environments", "listEnvironments", "List an organization's environments"],
  ["POST /exports/{id}/enable", "enableExport", "Enable an export"],
  ["POST /exports/{id}/disable", "disableExport", "Disable an export"],
  ["POST /rpc/posts.remove", "postsRemove", "Removes a post"],
  ["POST /rpc/posts.fetch", "postsFetch", "Fetches a post"],
  ["GET /payouts", "listPayouts", "List PayPal payouts"],
  ["GET /pay/pal", "payPal", "Pay a pal"],
  ["GET /cafes", "cafes", "Liste des cafés"],
  ["GET /weather", "weather", "查询城市天气"],
];

const tools = operations.map(([route, name, description, { deprecated, input } = {}]) => {
  const [method, path] = route.split(" ");
  const definition = {
    ...anyTool(`books.${name}`, { description, input }),
    traits: { route: { method, path }, deprecated },
  };
  return resolveTool(definition, { kind: "api", name: "books" }, {});
});
const index = await ToolIndex.of(tools);
const found = (query, limit = 5, admits = (_tool) => true) =>
  index.search(query, limit, admits).hits.map(({ tool }) => tool.name.slice("books.".length));

test.each([
  ["make a new invoice", "createInvoice"],
  ["raise an invoice", "createInvoice"],
  ["show invoice 12", "getInvoice"],
  ["what invoices are there?", "invoices"],
  ["open invoices", "invoices"],
  ["invoices on my account", "invoices"],
  ["get rid of this invoice", "destroyInvoice"],
  ["invoice remove", "destroyInvoice"],
  ["close an invoice", "patchInvoice"],
  ["adding lines to invoices", "createInvoiceLine"],
  ["invoice reminder config", "getInvoiceReminderSettings"],
  ["who am I", "getAuthenticatedUser"],
  ["org envs", "listEnvironments"],
  ["turn the export off", "disableExport"],
  ["read a post", "postsFetch"],
  ["create an invocie", "createInvoice"],
  ["DeleteInvoiceLine", "deleteInvoiceLine"],
  ["books.createInvoiceOld", "createInvoiceOld"],
  ["PayPal", "listPayouts"],
  ["CAFE", "cafes"],
  ["天气", "weather"],
])('"%s" finds %s first', (query, name) => {
  expect(found(query)[0]).toBe(name);
});

test("a request that shares no word with any tool finds none", () => {
  expect([found("bake bread"), found("the"), found("?!")]).toEqual([[], [], []]);
});

const others = {
  forecast: "Tells whether there will be rain or snow in a city",
  shares: "Quotes from the stock exchange",
  shares_history: "Past quotes from the stock exchange",
  shares_alerts: "Alerts on quotes from the stock exchange",
  shares_top: "The top quotes of the stock exchange",
  airquality: "Readings of sensors",
  recipes: "Suggests dishes and their ingredients",
};
const general = await ToolIndex.of(
  Object.entries(others).map(([name, description]) =>
    resolveTool(anyTool(name, { description }), { kind: "code", name: "tools" }, {}),
  ),
);
const generalHits = (query, limit) => general.search(query, limit, () => true).hits.map(({ tool }) => tool.name);

test.each([
  ["Is a storm coming? I am going sailing.", "forecast"],
  ["what could I cook for dinner", "recipes"],
  ["how clean is the air", "airquality"],
])('"%s" finds %s, by related words or by the parts of a name', (query, name) => {
  expect(generalHits(query, 1)).toEqual([name]);
});

test("an index on top of another finds the tools of both, and leaves the other as it was", async () => {
  const both = await ToolIndex.of(tools, general);
  const first = (from, query) => from.search(query, 1, () => true).hits[0]?.tool.name;
  expect([first(both, "create an invoice"), first(both, "rain")]).toEqual(["books.createInvoice", "forecast"]);
  expect(first(general, "invoice")).toBeUndefined();
});

test("one part of a request does not take every place", () => {
  const query = "Get the top stock exchange quotes with alerts and past quotes, then suggest a dish.";
  expect(generalHits(query, 4)).toContain("recipes");
});

test("a request that names a thing also gets the tool that looks up its id", async () => {
  const routes = [
    ...["payments", "payments/late", "payments/total", "payments/refunded", "payments/pending"].map(
      (end) => `/tenants/{tenant_id}/${end}`,
    ),
    "/buildings/search",
    "/tenants/search",
  ];
  const lettings = await ToolIndex.of(
    routes.map((path) => {
      const name = path.replace(/\/\{\w+\}/, "").replaceAll("/", "_");
      const definition = {
        ...anyTool(`lettings.get${name}`, { description: "" }),
        traits: { route: { method: "GET", path } },
      };
      return resolveTool(definition, { kind: "api", name: "lettings" }, {});
    }),
  );
  const hits = (query) => lettings.search(query, 5, () => true).hits.map(({ tool }) => tool.traits.route.path);
  expect(hits("which payments has Acme made")).toContain("/tenants/search");
  expect(hits("which payments has tenant 7 made")).not.toContain("/tenants/search");
});

test("identifiers split at case, digits and punctuation", () => {
  expect(wordsOf("getHTTPServerURLs_v2 list-PRs")).toEqual("get http server urls v2 list pull requests".split(" "));
});

test("any request gives the start of one ranking, whatever the limit and whoever asks", () => {
  const word = fc.oneof(
    fc.constantFrom("invoice", "get", "constructor", "lines", "user"),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(fc.array(word), fc.integer({ min: 1, max: 6 }), (words, limit) => {
      const all = found(words.join(" "), tools.length);
      const admits = ({ name }) => !name.includes("get");
      expect(found(words.join(" "), limit, admits)).toEqual(all.filter((name) => admits({ name })).slice(0, limit));
    }),
    { seed: 7 },
  );
});
