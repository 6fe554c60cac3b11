import { gunzipSync } from "node:zlib";
import { request } from "undici";
import { expect, test } from "vitest";
import { serveHttp } from "../support/gateway.ts";
import { callTool, connect, eras, serveGateway, toolNames } from "../support/mcp.ts";
import { bearer, define, rpc } from "./wire.ts";

const names = Array.from({ length: 300 }, (_, n) => `tool_${n}`);
const many = {
  tools: names.map((name, n) => define(name, () => "", { description: `Zählt ${name} 🙂`, write: n % 2 === 1 })),
  mcpProvider: { surface: "flat" },
};

async function list({ mcpUrl, token }, { era = "2026", id = 1, encodings }) {
  const { headers, body } = rpc(era, "tools/list", {}, { id });
  const reply = await request(mcpUrl, {
    method: "POST",
    headers: { ...headers, ...bearer(token), "accept-encoding": encodings },
    body: JSON.stringify(body),
  });
  return { encoding: reply.headers["content-encoding"], bytes: Buffer.from(await reply.body.arrayBuffer()) };
}

test.each(eras)("a %s client gets a long list compressed, and reads it whole", async (era) => {
  const encodings = [];
  const watching = async (...args) => {
    const response = await fetch(...args);
    encodings.push(response.headers.get("content-encoding"));
    return response;
  };
  const client = await (await serveGateway(many)).connect({ era, fetch: watching });
  expect(await toolNames(client)).toEqual(expect.arrayContaining(names));
  expect(encodings).toContain("gzip");
});

test("the compressed list is the plain one, for any id", async () => {
  const served = await serveGateway(many);
  for (const era of ["2026", "2025"]) {
    for (const id of [0, 2 ** 40, "", 'é"🙂', "x".repeat(65_000)]) {
      const [plain, packed] = [await list(served, { era, id }), await list(served, { era, id, encodings: "gzip" })];
      expect(JSON.parse(plain.bytes).id).toBe(id);
      expect(gunzipSync(packed.bytes).equals(plain.bytes)).toBe(true);
    }
  }
  const id = "é".repeat(40_000);
  const { encoding, bytes } = await list(served, { id, encodings: "gzip" });
  expect([encoding, JSON.parse(bytes).id]).toEqual([undefined, id]);
});

test("only a client that accepts gzip gets it", async () => {
  const served = await serveGateway(many);
  for (const encodings of ["gzip, deflate", "br, GZIP", "gzip;q=0.5", "deflate;q=0, gzip; q=0.001"])
    expect((await list(served, { encodings })).encoding, encodings).toBe("gzip");
  for (const encodings of [undefined, "identity", "br", "gzip;q=0", "gzip; q=0.0, deflate"])
    expect((await list(served, { encodings })).encoding, encodings).toBeUndefined();
});

test("a caller's compressed list has only its own tools, and follows a change", async () => {
  const served = await serveGateway(many);
  const { token } = await served.gateway.tokens.create({ name: "reader", tier: "read" });
  const listed = async (as) => gunzipSync((await list({ ...served, ...as }, { encodings: "gzip" })).bytes).toString();
  expect(await listed()).toContain('"tool_1"');
  expect(await listed({ token })).not.toContain('"tool_1"');
  served.gateway.register(define("latecomer", () => ""));
  expect(await listed({ token })).toContain('"latecomer"');
});

test("an app's middleware may wrap writeHead and read an array as pairs, as many for Express do", async () => {
  const { gateway, token } = await serveGateway(many);
  const { url } = await serveHttp((incoming, response) => {
    const { writeHead } = response;
    response.writeHead = (status, headers = {}) => {
      for (const pair of Array.isArray(headers) ? headers : Object.entries(headers))
        response.setHeader(pair[0], pair[1]);
      return writeHead.call(response, status);
    };
    return gateway.handler(incoming, response);
  });
  for (const encodings of ["gzip", "identity"]) {
    const client = await connect(url, { token, headers: { "accept-encoding": encodings } });
    expect(await toolNames(client)).toEqual(expect.arrayContaining(names));
    expect((await callTool(client, "tool_0")).ok).toBe(true);
  }
});
