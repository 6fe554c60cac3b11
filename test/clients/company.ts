import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import { folderWith, serveHttp } from "../support/gateway.ts";

const fileServer = fileURLToPath(
  new URL("../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url),
);

const operation = (operationId, summary, more = {}) => ({
  operationId,
  summary,
  responses: { 200: { description: "Done." } },
  ...more,
});

const note = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
const parameters = [{ name: "id", in: "path", required: true, schema: { type: "integer" } }];

/** Enough operations for the default surface to fold the API. */
const reports = Array.from({ length: 90 }, (_, n) => [
  `/reports/${n}`,
  { get: operation(`report${n}`, `Report ${n}`) },
]);

const document = {
  openapi: "3.1.0",
  info: { title: "Shop", version: "1" },
  paths: {
    "/orders/{id}": {
      parameters,
      get: operation("getOrder", "Get an order"),
      delete: operation("deleteOrder", "Delete an order"),
    },
    "/orders/{id}/notes": {
      parameters,
      post: operation("addNote", "Add a note", {
        requestBody: { required: true, content: { "application/json": { schema: note } } },
      }),
    },
    ...Object.fromEntries(reports),
  },
};

/**
 * A project with a folded REST API, and the reference file server, which sleeps before it starts. `changes` has each
 * write that reached the API.
 */
export async function company(sleepSeconds) {
  const changes = [];
  const shop = await serveHttp(async (request, response) => {
    const { method, url } = request;
    if (method !== "GET") changes.push([method, url, ...(method === "POST" ? [await json(request)] : [])]);
    const answers = { GET: { item: "teapot" }, POST: { noted: true }, DELETE: { receipt: "R-2291" } };
    response.setHeader("content-type", "application/json").end(JSON.stringify(answers[method]));
  });
  const inbox = folderWith({ "request.txt": "Please cancel order 4017." });
  const config = stringify({
    name: "acme",
    apis: [{ name: "shop", spec: "./shop.json", base_url: shop.url }],
    mcp_servers: [
      {
        name: "inbox",
        command: "/bin/sh",
        args: ["-c", `sleep ${sleepSeconds}; exec "$@"`, "sh", process.execPath, fileServer, inbox],
        trust_annotations: true,
      },
    ],
  });
  const folder = folderWith({ "toolkeep.yaml": config, "shop.json": JSON.stringify(document) });
  return { folder, requestFile: `${inbox}/request.txt`, changes };
}
