import { expect, test } from "vitest";
import { json } from "../openapi/api.ts";
import { shop } from "./shop.ts";

test("an error's code, type or status gives one of the twelve codes", async () => {
  const { value, server } = await shop({ retries: 0 });
  const labels = {
    UNAUTHENTICATED: "FORBIDDEN",
    "access-denied": "FORBIDDEN",
    ORDER_NOT_FOUND: "NOT_FOUND",
    BAD_USER_INPUT: "INVALID_INPUT",
    CONFLICT: "ALREADY_EXISTS",
    THROTTLED: "RATE_LIMITED",
    DEADLINE_EXCEEDED: "TIMEOUT",
    APPROVAL_PENDING: "UPSTREAM_ERROR",
  };
  for (const [code, ours] of Object.entries(labels))
    expect(await value("fail", { code })).toMatchObject({ code: ours, message: `No. (${code})` });

  const failed = (error, data = { order: null }) => ({ data, errors: [{ message: "No.", path: ["order"], ...error }] });
  const spent = {
    date: "Tue, 14 Nov 2023 22:13:20 GMT",
    "x-ratelimit-remaining": 0,
    "x-ratelimit-reset": 1_700_000_090,
  };
  const page = (status) => (response) => response.writeHead(status).end("<html>Sign in</html>");
  for (const [answer, expected] of [
    [json(failed({ type: "NOT_FOUND" })), { code: "NOT_FOUND" }],
    [json(failed({ type: "INSUFFICIENT_SCOPES" })), { code: "FORBIDDEN" }],
    [json(failed({ extensions: { code: "INTERNAL_SERVER_ERROR", status: 404 } })), { code: "NOT_FOUND" }],
    [json({ errors: [{ type: "RATE_LIMITED" }] }, 200, spent), { code: "RATE_LIMITED", retryAfterSeconds: 90 }],
    [json({ message: "A secondary rate limit." }, 403), { code: "RATE_LIMITED", retryAfterSeconds: 60 }],
    [json({ errors: [{ message: "No such field.", locations: [{ line: 1 }] }] }), { code: "INVALID_INPUT" }],
    [
      json({ errors: [{ message: "Who?" }] }, 401, { "content-type": "application/graphql-response+json" }),
      { code: "FORBIDDEN" },
    ],
    [json({ data: {} }), { code: "UPSTREAM_ERROR" }],
    [page(404), { code: "UPSTREAM_ERROR", message: "HTTP 404: the reply is no GraphQL response" }],
    [page(200), { code: "UPSTREAM_ERROR" }],
  ]) {
    server.answer = answer;
    expect(await value("order", { id: "1" })).toMatchObject(expected);
  }
});

test("partial data comes with its errors, and a mutation that ran is never reported as not done", async () => {
  const { call, server } = await shop();
  expect(await call("order", { id: "secret" })).toMatchObject({
    value: { id: "secret", total: null },
    notes: ["The result is partial: total: Only finance sees totals. (FORBIDDEN)"],
  });
  expect((await call("node", { id: "secret" })).notes[0]).toContain("partial: total:");
  expect((await call("order", { id: "no-status" })).error.message).toBe("status: The status is lost.");

  const create = (failIn) => call("create_order", { total: 1, failIn });
  const ran = [expect.stringContaining("It ran, so do not repeat it.")];
  expect(await create("no-status")).toMatchObject({ ok: true, value: { order: null }, notes: ran });
  expect(await create("payload")).toMatchObject({ ok: true, value: null, notes: ran });
  expect((await create("resolver")).error).toMatchObject({ code: "UPSTREAM_ERROR", outcomeUnknown: true });
  const { error } = await create("refusal");
  expect([error.code, error.outcomeUnknown, server.ran.length]).toEqual(["FORBIDDEN", undefined, 3]);
});

test("a query is tried again after a transient failure, and a mutation never", async () => {
  const { value, server, health } = await shop();
  const hangUp = (response) => response.destroy();
  const cutShort = (response) => response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy());
  for (const answer of [hangUp, json({}, 502)]) {
    const sent = server.requests.length;
    server.answer = (response) => (server.requests.length === sent + 1 ? answer(response) : undefined);
    expect(await value("order", { id: "1" })).toMatchObject({ id: "1" });
  }
  for (const answer of [hangUp, cutShort, json({}, 502)]) {
    const sent = server.requests.length;
    server.answer = answer;
    expect(await value("create_order", { total: 1 })).toMatchObject({ code: "UPSTREAM_ERROR", outcomeUnknown: true });
    expect(server.requests).toHaveLength(sent + 1);
  }
  expect(health()).toMatchObject({ state: "failing", message: expect.stringContaining("502") });
});

test("a namespace that is null is not found, and its mutation is known not to have run", async () => {
  const { value, server } = await shop();
  server.answer = json({ data: { cache: null } });
  expect(await value("cache_warm")).toMatchObject({
    code: "NOT_FOUND",
    message: "The API found no cache, so nothing was run.",
  });
});
