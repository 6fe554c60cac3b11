import { expect, test } from "vitest";
import { starterApi } from "../../src/ops/init/starter-api.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { json, oneOperation, openapi, recorder, shop, text } from "./api.ts";

const clock = { date: "Tue, 14 Nov 2023 22:13:20 GMT" };
const quota = (remaining, reset = 1_700_000_090) => ({
  ...clock,
  "x-ratelimit-remaining": remaining,
  "x-ratelimit-reset": reset,
});
const secondary = "You have exceeded a secondary rate limit.";

test("GitHub's rate limits are RATE_LIMITED until their reset, from an API and from http_get", async () => {
  const server = await recorder();
  const { call, gateway } = await shop(oneOperation("GET /things"), {
    baseUrl: server.url,
    gateway: { builtins: ["http_get"], egress: { allow: [server.url] } },
  });
  for (const [status, message, headers, code, wait] of [
    [403, "No.", quota(0), "RATE_LIMITED", 90],
    [429, "No.", quota(0), "RATE_LIMITED", 90],
    [429, "No.", quota(0, 1_700_000_030_000), "RATE_LIMITED", 30],
    [429, "No.", quota(0, 12), "RATE_LIMITED", 12],
    [403, secondary, { ...quota(4000), "retry-after": 7 }, "RATE_LIMITED", 7],
    [403, secondary, quota(4000), "RATE_LIMITED", 60],
    [403, "Must have admin rights.", quota(4000), "FORBIDDEN", undefined],
    [404, "Not Found", quota(0), "NOT_FOUND", undefined],
  ]) {
    server.answer = json({ message }, status, headers);
    for (const { error } of [await call(), await gateway.call("http_get", { url: server.url })])
      expect([error.code, error.retryAfterSeconds], `${status} ${message}`).toEqual([code, wait]);
  }
});

test("an MCP server's 403 for a spent quota is named as such", async () => {
  const server = await recorder(json({ message: "API rate limit exceeded" }, 403, quota(0)));
  const gateway = await startGateway({ mcpServers: [{ name: "hub", url: `${server.url}/mcp` }] });
  expect(gateway.logs.join()).toContain("hub answered HTTP 403");
});

test.each([
  ["a scheme", { key: { $ref: "#/x-shared/key" }, broken: { $ref: "#/nothing" } }],
  ["a scheme in another file", { key: { $ref: "./schemes.json#/key" } }],
  ["all the schemes", { $ref: "./schemes.json" }],
])("%s behind a $ref is a credential, for arguments and for init", async (_what, securitySchemes) => {
  const schemes = { key: { type: "apiKey", in: "query", name: "code" } };
  const parameters = ["code", "q"].map((name) => ({ name, in: "query", schema: text }));
  const document = oneOperation("GET /a", { parameters }, { components: { securitySchemes }, "x-shared": schemes });
  const files = { "api/schemes.json": JSON.stringify(schemes) };
  expect((await shop(document, { files })).argumentNames()).toEqual(["q"]);
  const folder = folderWith({ ...files, "api/spec": JSON.stringify(document) });
  expect((await starterApi(`${folder}/api/spec`, folder)).entry.query).toHaveProperty("code");
});

const encoded = (name, place = "path") => ({ name, in: place, schema: text, "x-ms-skip-url-encoding": true });
const azure = openapi({
  "/{scope}/providers/locks": { get: { operationId: "locks", parameters: [encoded("scope")] } },
  "/{id}": { get: { operationId: "op", parameters: [encoded("id"), encoded("token", "query")] } },
  "/vaults/{name}/keys": { get: { operationId: "keys" } },
});

test("x-ms-skip-url-encoding keeps a value's slashes and escapes, and nothing that would end it", async () => {
  const { sent } = await shop(azure, { basePath: "/arm" });
  expect((await sent({ scope: "/subscriptions/7/groups/a%20b" }, "locks")).url).toBe(
    "/arm/subscriptions/7/groups/a%20b/providers/locks",
  );
  expect((await sent({ id: "a/b?x=1#c\\d 5%" })).url).toBe("/arm/a/b%3Fx%3D1%23c%5Cd%205%25");
  expect((await sent({ id: "a", token: "b%3D&c=1" })).url).toBe("/arm/a?token=b%3D%26c%3D1");
});

test("such a value can neither leave its path nor reach another operation", async () => {
  const { call, server } = await shop(azure, { exclude: ["locks", "keys"] });
  const climbing = [
    "..",
    "a/../b",
    "a/%2e%2E/b",
    "a/.%2e",
    "a%2f..%2fb",
    "a%5c..",
    "a/%2e/b",
    "/",
    "//b",
    "http://b/c",
  ];
  const others = ["vaults/v/keys", "vaults%2fv/%6beys", "subscriptions/7/providers/locks"];
  for (const id of [...climbing, ...others]) expect((await call({ id })).error?.code, id).toBe("INVALID_INPUT");
  expect((await call({ id: "groups/%70rod" })).error.message).toBe('id must have "p" in place of %70');
  expect(server.requests).toEqual([]);
});
