// The least that a host of MCP Apps does: it calls the first tool that has an app, and shows that app.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const info = { name: "host", version: "1" };
const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
const client = new Client(info, { capabilities: { extensions } });
const requestInit = { headers: { authorization: `Bearer ${location.hash.slice(1)}` } };
await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", location.href), { requestInit }));

const tool = (await client.listTools()).tools.find(getToolUiResourceUri);
const { contents } = await client.readResource({ uri: getToolUiResourceUri(tool) });
const result = await client.callTool({ name: tool.name, arguments: {} });

const frame = document.createElement("iframe");
frame.sandbox = "allow-scripts";
frame.height = 800;
document.body.append(frame);
const bridge = new AppBridge(client, info, { serverTools: {} });
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: {} });
  await bridge.sendToolResult(result);
};
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
frame.srcdoc = contents[0].text;
