import fc from "fast-check";
import { expect, test } from "vitest";
import { LineReader } from "../../src/lib/lines.ts";
import { portableName } from "../../src/registry/names.ts";
import { namespaced } from "../../src/sources/upstream/names.ts";
import { serveGateway, toolNames } from "../support/mcp.ts";
import { codeOf } from "../support/tools.ts";
import { gatewayOf, healthOf, namesOf, plainServer, settled } from "./support.ts";

const five = ["a", "b", "c", "d", "e"];

test("banners and junk on stdout are skipped, and a megabyte on stderr is drained", async () => {
  const gateway = await gatewayOf(plainServer({ noisy: true }).entry);
  expect(await gateway.call("up.echo", { a: 1 })).toEqual({ ok: true, value: { a: 1 } });
});

test.each([
  ["two a page", { pageSize: 2 }, 3],
  ["an empty cursor", { cursors: "empty" }, 2],
  ["a cursor that never changes", { cursors: "stuck" }, 2],
])("five tools with %s are all served", async (_, habits, requests) => {
  const server = plainServer({ listed: five, ...habits });
  const gateway = await gatewayOf(server.entry);
  expect(namesOf(gateway)).toEqual(five.map((name) => `up.${name}`));
  expect(server.heard("tools/list")).toHaveLength(requests);
});

test.each([
  ["pages without end", { cursors: "endless", quiet: true }, 1000],
  ["a huge list", { listed: Array.from({ length: 6000 }, (_, index) => `t${index}`) }, 5000],
])("a server with %s is read up to the limit, which is named", async (_, habits, tools) => {
  const gateway = await gatewayOf(plainServer(habits).entry);
  expect(healthOf(gateway)).toMatchObject({ state: "ready", tools, message: expect.stringContaining("5000 entries") });
});

test("odd names and broken entries cost only themselves", async () => {
  const odd = [
    "get user",
    "get_user",
    "a/b",
    "查询",
    "删除",
    "x".repeat(200),
    "__proto__",
    "dotted.name",
    "dotted_name",
  ];
  const deep = JSON.parse(`${'{"not":'.repeat(500)}{}${"}".repeat(500)}`);
  const broken = [
    null,
    { name: 7 },
    { name: "text_schema", inputSchema: "yes" },
    { name: "array_schema", inputSchema: { type: "array" } },
    { name: "deep", inputSchema: deep },
  ];
  const sloppy = { name: "sloppy", description: null, annotations: "none", icons: [1], outputSchema: null };
  const server = plainServer({ listed: [...broken, ...odd, sloppy, "get_user"], brokenResources: true });
  const served = await serveGateway({ mcpServers: [server.entry] });
  const gateway = await settled(served.gateway);
  const client = await served.connect({ era: "1.x" });

  const answers = [];
  for (const name of (await toolNames(client)).filter((name) => name.startsWith("up_"))) {
    answers.push((await client.callTool({ name })).content[0].text);
  }
  expect(answers.sort()).toEqual([...odd, "sloppy"].map((name) => `called ${name}`).sort());
  expect(namesOf(gateway)).toEqual(expect.arrayContaining(["up.get_user", "up.a_b", "up.dotted_name"]));
  for (const cause of ["text_schema", "array_schema", "128 levels", "resources/list failed"]) {
    expect(gateway.logs.join()).toContain(cause);
  }
});

test("a pattern is enforced, and one that would never finish, or a broken reference, costs only its own tool", async () => {
  const taking = (name, text) => ({ name, inputSchema: { type: "object", properties: { text } } });
  const listed = [
    taking("word", { type: "string", pattern: "^[a-z]+$" }),
    taking("trap", { type: "string", pattern: "^(.*)*!$" }),
    taking("snare", { type: "string", pattern: "^(?=(.*)*!$)" }),
    taking("dangling", { $ref: "#/$defs/none" }),
  ];
  const server = plainServer({ listed });
  const gateway = await gatewayOf(server.entry);
  const unchecked = { code: "UPSTREAM_ERROR", message: expect.stringContaining("its schema cannot be checked") };
  expect((await gateway.call("up.trap", { text: "a".repeat(60) })).error.detail).toEqual({
    text: ['must match pattern "^(.*)*!$"'],
  });
  expect((await gateway.call("up.snare", { text: "a".repeat(60) })).error).toMatchObject(unchecked);
  expect((await gateway.call("up.dangling")).error).toMatchObject(unchecked);
  expect((await gateway.call("up.word", { text: "No" })).error.detail).toEqual({
    text: ['must match pattern "^[a-z]+$"'],
  });
  expect(codeOf(await gateway.call("up.word", { text: "yes" }))).toBe("ok");
  expect(server.heard("tools/call")).toHaveLength(1);
});

test("any names become valid ones that differ in both spellings", () => {
  const name = fc.oneof(fc.string({ minLength: 1, unit: "binary" }), fc.stringMatching(/^[a_. /]{1,4}$/));
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      const ours = names.map(namespaced("up", names));
      for (const each of ours) expect(each).toMatch(/^up\.[\w.-]{1,125}$/);
      expect(new Set(ours.map(portableName)).size).toBe(names.length);
    }),
    { seed: 1 },
  );
});

test("a reply past the limit fails its own call alone, and a line without end restarts the server", async () => {
  const server = plainServer({}, { maxMessageBytes: 100_000 });
  const gateway = await gatewayOf(server.entry);
  const bystander = gateway.call("up.until", { file: "go" });
  const tooLarge = { code: "UPSTREAM_ERROR", message: expect.stringContaining("100000 bytes (max_message_bytes)") };
  expect((await gateway.call("up.big", { bytes: 200_000 })).error).toMatchObject({ ...tooLarge, outcomeUnknown: true });
  server.touch("go");
  expect(await bystander).toEqual({ ok: true, value: String(server.pids()[0]) });

  expect((await gateway.call("up.endless")).error).toMatchObject(tooLarge);
  await expect.poll(async () => codeOf(await gateway.call("up.echo"))).toBe("ok");
});

test("lines come out whole however the bytes are cut", () => {
  const line = fc.string({ unit: "grapheme", maxLength: 30 }).filter((text) => !text.includes("\n"));
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 200 }), (lines, size) => {
      const read = [];
      const reader = new LineReader(40, {
        line: (text) => read.push(text),
        tooLong: () => read.push(null),
        endless() {},
      });
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(""));
      for (let start = 0; start < bytes.length; start += size) reader.push(bytes.subarray(start, start + size));
      expect(read).toEqual(lines.map((text) => (Buffer.byteLength(text) > 40 ? null : text)));
    }),
    { seed: 1 },
  );
});

test("an exclude pattern that matches no tool puts its server out of service, unless it starts with a wildcard", async () => {
  const { entry } = plainServer({ listed: ["read_file", "delete_file"] });
  const gateway = await gatewayOf(
    { ...entry, exclude: ["delte_file"] },
    { ...entry, name: "ok", exclude: ["*_none", "delete_*"] },
  );
  expect(namesOf(gateway)).toEqual(["ok.read_file"]);
  expect(healthOf(gateway)).toMatchObject({
    state: "failing",
    message: expect.stringMatching(/"delte_file".*"delete_file"/),
  });
});
