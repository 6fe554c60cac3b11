import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { serveHttp } from "../support/gateway.ts";
import { serveGateway } from "../support/mcp.ts";
import { realServer, settled } from "../upstream/support.ts";
import { useBrowser } from "./dashboard-browser.ts";

const { openPage } = useBrowser();

test("the official example app runs behind the gateway, in the official host bridge", async () => {
  const input = fileURLToPath(new URL("app-host.js", import.meta.url));
  const { output } = await build({ input, write: false, platform: "browser", output: { codeSplitting: false } });
  const { gateway, token } = await serveGateway({
    mcpServers: [{ ...realServer("basic-vanillajs", "--stdio"), name: "clock" }],
    mcpProvider: { surface: "search" },
    toolOverrides: { "clock.*": { mask: { fields: ["ssn"], detect: ["card", "iban"] } } },
  });
  await settled(gateway);
  const { url } = await serveHttp((request, response) => {
    if (request.url === "/mcp") return gateway.handler(request, response);
    const isScript = request.url === "/host.js";
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(isScript ? output[0].code : '<!doctype html><body><script type="module" src="/host.js"></script>');
  });
  const page = await openPage(`${url}/#${token}`);
  const app = page.frameLocator("iframe");
  const shown = () => app.locator("#server-time").textContent();
  await expect.poll(shown, { timeout: 30_000 }).toMatch(/^\d{4}-/);
  const first = await shown();
  await app.getByRole("button", { name: "Get Server Time" }).click();
  await expect.poll(async () => Date.parse(await shown()), { timeout: 10_000 }).toBeGreaterThan(Date.parse(first));
  const audited = (await gateway.calls.list()).map(({ tool }) => tool);
  expect(audited.filter((tool) => tool === "clock.get-time")).toHaveLength(2);
});
