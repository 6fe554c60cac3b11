import { expect, test } from "vitest";
import { Rules } from "../../src/isolation/egress/rules.ts";
import { serveHttp, startGateway } from "../support/gateway.ts";
import { localNames } from "../support/proxy.ts";

const denying = new Rules(["api.example.com", "*.cdn.example:443", "93.184.216.0/24"], ["bad.cdn.example"], {
  default: "deny",
});

test.each([
  ["api.example.com", 8443, true],
  ["API.Example.com.", 443, true],
  ["a.cdn.example", 443, true],
  ["93.184.216.34", 80, true],
  ["a.cdn.example", 80, false],
  ["bad.cdn.example", 443, false],
  ["example.com", 443, false],
  ["api.example.com.evil.test", 443, false],
  ["api.example.com/.evil.test", 443, false],
  ["93.184.217.1", 80, false],
])("under default: deny, %s on port %i is open: %s", (host, port, isOpen) => {
  expect(denying.refusal({ host, port }) === undefined).toBe(isOpen);
});

test("an unlisted name is refused before it is looked up, and the operator's own URLs need no entry", async () => {
  const asked = localNames();
  const { url } = await serveHttp((_request, response) => response.end("{}"));
  const gateway = await startGateway({
    builtins: ["http_get", "send_webhook"],
    egress: { default: "deny" },
    webhooks: { ops: { url } },
    toolOverrides: { send_webhook: { hitlMode: "none", risk: "low" } },
  });
  expect((await gateway.call("http_get", { url: "https://data.shop.test/" })).error).toMatchObject({
    code: "NETWORK_BLOCKED",
    message: expect.stringContaining('egress.default is deny. To let tools reach it, add "data.shop.test:443"'),
  });
  expect(asked).toEqual([]);
  expect(await gateway.call("send_webhook", { webhook: "ops", payload: {} })).toMatchObject({ ok: true });
  expect((await gateway.call("http_get", { url })).error.code).toBe("NETWORK_BLOCKED");
});
