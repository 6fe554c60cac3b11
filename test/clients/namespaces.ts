import { json } from "node:stream/consumers";
import { serveHttp } from "../support/gateway.ts";

const separator = "--";

/**
 * Codex offers a server's tools as a namespace of the Responses API, which aimock does not know. This stands before
 * aimock, flattens each namespace on the way in, and puts a call back into its namespace on the way out.
 */
export async function withNamespaces(modelUrl) {
  const flatten = (tool) =>
    tool.type === "namespace" ? tool.tools.map((each) => ({ ...each, name: tool.name + separator + each.name })) : tool;
  const { url } = await serveHttp(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    const answer = await fetch(modelUrl + request.url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...body, tools: body.tools?.flatMap(flatten) }),
    });
    const events = await answer.text();
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") });
    response.end(events.replace(new RegExp(`"name":"(\\w+)${separator}`, "g"), '"namespace":"$1","name":"'));
  });
  return url;
}
