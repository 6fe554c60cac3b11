import fc from "fast-check";
import { expect, test } from "vitest";
import { shop } from "./shop.ts";

const order = { id: "1", status: "PAID", total: 39 };
const next = { hasNextPage: true, endCursor: "a" };

test("each query is a read and each mutation a write, and one named like a deletion waits for a human", async () => {
  const { names, tool, call, server } = await shop();
  const policies = Object.fromEntries(names().map((name) => [name, `${tool(name).tier} ${tool(name).risk}`]));
  const reads = ["order", "orders", "customer", "node", "search", "echo", "export", "stock_query", "fail"];
  const writes = [
    "create_order",
    "restore_deleted_order",
    "send_receipt",
    "share_order",
    "stock_mutation",
    "cache_warm",
    "cache_evict",
  ];
  expect(policies).toEqual({
    ...Object.fromEntries([
      ...reads.map((name) => [name, "read low"]),
      ...writes.map((name) => [name, "read_write low"]),
    ]),
    order_delete: "read_write high",
    cache_purge: "read_write high",
  });
  expect(tool("order").description).toBe("Looks up one order.");
  expect((await call("order_delete", { id: 1 })).error.code).toBe("APPROVAL_PENDING");
  expect((await call("cache_evict", { key: "k" })).value).toBe("k");
  await call("cache_warm");
  expect(server.ran).toEqual(["warm"]);
});

test("arguments are checked by their types, at any depth, and travel as variables", async () => {
  const { tool, value, server } = await shop();
  const { where, by, meta } = tool("echo").input.advertised.properties;
  expect(where.properties).toEqual({
    status: { type: "string", enum: ["OPEN", "PAID"] },
    minTotal: { type: "number", default: 0 },
    and: { type: "array", items: { type: "object", description: "Another Filter, as above." } },
    id: { type: "string" },
  });
  expect([by.description, meta]).toEqual(["Give exactly one field.", { description: "JSON" }]);

  const hostile = '") { id } admin { stock(count: 0) } #';
  expect(
    await value("echo", { meta: { hostile }, by: { id: 7 }, where: { status: null, and: [{ and: [{ id: 1 }] }] } }),
  ).toEqual({
    meta: { hostile },
    by: { id: "7" },
    where: { status: null, minTotal: 0, and: [{ minTotal: 0, and: [{ minTotal: 0, id: "1" }] }] },
  });
  expect(server.last.query).toBe(
    "query echo($by:Lookup,$where:Filter,$meta:JSON){echo(by:$by,where:$where,meta:$meta)}",
  );

  const sent = server.requests.length;
  expect(
    (await value("echo", { by: { id: "1", number: 1 }, where: { and: [{ and: [{ status: "SOLD", x: 1 }] }] } })).detail,
  ).toEqual({
    by: ["must have exactly one of id, number, not null"],
    "where.and.0.and.0.status": ["must be one of OPEN, PAID"],
    "where.and.0.and.0.x": ["is not accepted; the accepted names are status, minTotal, and, id"],
  });
  expect((await value("create_order", { total: "5" })).message).toBe("total must be a number");
  expect((await value("order", { id: null })).message).toBe("id must not be null");
  expect((await value("order")).message).toBe("id is required");
  expect(server.requests).toHaveLength(sent);

  expect(await value("export", { arg_fields: ["a", "b"], fields: ["code"] })).toEqual({ code: "a,b" });
  expect(await value("send_receipt", { input: { recipient: "a", filter: { and: [{ and: [{ id: "1" }] }] } } })).toBe(
    true,
  );
});

test("by default the scalar fields come back, seen through connections, payloads and unions", async () => {
  const { value } = await shop();
  expect(await value("order", { id: "1" })).toEqual(order);
  expect(await value("order", { id: "none" })).toBeNull();
  expect(await value("orders")).toEqual({ totalCount: 20, edges: [{ cursor: "a", node: order }], pageInfo: next });
  expect(await value("orders", { before: "b" })).toMatchObject({ totalCount: -20, pageInfo: { startCursor: "a" } });
  expect(await value("node", { id: "1" })).toEqual({ __typename: "Order", ...order });
  expect(await value("search", { text: "" })).toEqual([
    { __typename: "Order", ...order },
    { __typename: "Coupon", status: true, code: "X", ssn: "078-05-1120" },
  ]);
  expect(await value("create_order", { total: 1 })).toEqual({ order: { ...order, id: "2" }, userErrors: [] });
});

test("`fields` picks the selection, and `field_args` gives nested fields their arguments", async () => {
  const { value, server } = await shop();
  expect(await value("order", { id: "1", fields: ["legacyCode", "customer.name", "customer.id"] })).toEqual({
    legacyCode: "L",
    customer: { name: "Acme", id: "c1" },
  });
  expect(await value("search", { text: "", fields: ["status", "Coupon.code", "customer.name"] })).toEqual([
    { __typename: "Order", status: "PAID", customer: { name: "Acme" } },
    { __typename: "Coupon", status: true, code: "X" },
  ]);
  expect(await value("customer", { id: "1", fields: ["orders.totalCount"] })).toEqual({
    orders: { totalCount: 10, pageInfo: next },
  });
  const field_args = { orders: { first: 3 }, "orders.edges.node.price": { currency: "EUR" } };
  expect(await value("customer", { id: "1", fields: ["orders.totalCount"], field_args })).toEqual({
    orders: { totalCount: 3, edges: [{ node: { price: "39 EUR" } }], pageInfo: next },
  });
  expect(server.last.query).not.toContain("EUR");
  expect((await value("customer", { id: "1", field_args: { orders: { status: "x" } } })).message).toBe(
    "field_args.orders.status must be one of OPEN, PAID",
  );
  expect(await value("create_order", { total: -1, fields: ["order.id"] })).toEqual({
    order: null,
    userErrors: [{ field: "total", message: "Too low." }],
  });
});

test("a model learns the fields from the tool's schema, from `?` and from its mistakes, and nothing is sent", async () => {
  const { value, tool, server } = await shop();
  const sent = server.requests.length;
  const said = async (name, fields) => (await value(name, { id: "1", fields })).message;
  expect(tool("order").input.advertised.properties.fields.description).toContain(
    "Default: id, status, total. Also: customer{}.",
  );
  expect(await said("order", ["?"])).toBe("Nothing was run. Order has id, status, total, price(currency), customer{}.");
  expect(await said("order", ["customer.orders.?"])).toContain("orders takes first: Int!, status: OPEN|PAID|LOST.");
  expect(await said("search", ["?"])).toContain("Order, Coupon");
  expect(await said("create_order", ["order.?"])).toContain("Order has id");
  expect(await said("order", ["customer.nmae"])).toContain('Customer has no field "nmae"; did you mean "name"');
  expect(await said("order", ["zzzzzzz"])).toContain("Order has id, status");
  expect(await said("order", ["total.x"])).toContain('"total" has no fields');
  expect(await said("order", ["price"])).toContain('give field_args: {"price":{"currency":"…"}}');
  expect(server.requests).toHaveLength(sent);
});

test("`fields` reaches no other operation, passes no limit, and puts no text of its own in the query", async () => {
  const { value, server } = await shop();
  const sent = server.requests.length;
  for (const [name, args, message] of [
    ["create_order", { total: 1, fields: ["query.customer.ssn"] }, 'no field "query"'],
    ["create_order", { total: 1, field_args: {} }, "field_args is not accepted"],
    ["order", { id: "1", fields: ["id } admin { stock(count: 0)"] }, "has no field"],
    ["order", { id: "1", fields: ["secret: total"] }, "has no field"],
    ["order", { id: "1", fields: ["__schema.types"] }, "has no field"],
    ["order", { id: "1", fields: ["constructor"] }, "has no field"],
    ["order", { id: "1", field_args: { price: { "currency:$id)}": 1 } } }, "is not accepted"],
    ["order", { id: "1", fields: [`customer.${"friends.".repeat(4)}id`] }, "more than 3 lists"],
    ["order", { id: "1", fields: ["a.".repeat(11)] }, "more than 10 steps"],
    ["order", { id: "1", fields: Array(101).fill("id") }, "at most 100 paths"],
    ["order", { id: "1", fields: [7] }, "must be an array of dotted paths"],
  ]) {
    expect(await value(name, args)).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining(message) });
  }
  expect(server.requests).toHaveLength(sent);

  // Whatever is accepted must be a query that the server finds valid.
  const words = "id status total customer orders edges node friends name code Order Coupon __typename * {".split(" ");
  const path = fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 2 }).map((steps) => steps.join("."));
  for (const fields of fc.sample(fc.array(path, { minLength: 1, maxLength: 2 }), { numRuns: 200, seed: 1 })) {
    const { code, detail } = await value("search", { text: "", fields });
    if (code) expect(Object.keys(detail ?? {}), fields.join()).toEqual(["fields"]);
  }
  expect(server.requests.length).toBeGreaterThan(sent + 10);
  expect(server.ran).toEqual([]);
});
