import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { coreOf } from "../../src/gateway/gateway.ts";
import { serveHttp } from "../support/gateway.ts";
import { gatewayOf } from "./support.ts";

test("an empty cursor is followed once in every list", async () => {
  const asked = [];
  const lists = {
    "tools/list": (name) => ({ tools: [{ name, inputSchema: { type: "object" } }] }),
    "prompts/list": (name) => ({ prompts: [{ name }] }),
    "resources/list": (name) => ({ resources: [{ name, uri: `note://${name}` }] }),
    "resources/templates/list": (name) => ({ resourceTemplates: [{ name, uriTemplate: `${name}://{id}` }] }),
  };
  const handler = createMcpHandler(() => {
    const server = new Server(
      { name: "up", version: "1" },
      { capabilities: { tools: {}, prompts: {}, resources: {} } },
    );
    for (const [method, page] of Object.entries(lists))
      server.setRequestHandler(method, ({ params }) => {
        asked.push(method);
        return { ...page(params?.cursor === "" ? "second" : "first"), nextCursor: "" };
      });
    return server;
  });
  const { url } = await serveHttp(toNodeHandler(handler));
  const { catalogue } = coreOf(await gatewayOf({ name: "up", url })).registry;
  const namesIn = (readables) => readables.map(({ definition }) => definition.name);
  const both = ["up.first", "up.second"];
  expect(namesIn(catalogue.tools)).toEqual(expect.arrayContaining(both));
  expect([namesIn(catalogue.prompts), namesIn(catalogue.resources)]).toEqual([both, [...both, ...both]]);
  expect(asked).toHaveLength(8);
});
