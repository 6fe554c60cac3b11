import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startGateway } from "../support/gateway.ts";

// A released name may gain company here, but never go.

const root = new URL("../../", import.meta.url);
const entries = Object.keys(JSON.parse(readFileSync(new URL("package.json", root), "utf8")).exports).filter(
  (path) => !path.endsWith(".json"),
);

test("each entry point's values are pinned", async () => {
  const names = {};
  for (const path of entries)
    names[path] = Object.keys(
      await import(path === "." ? "../../src/index.ts" : `../../src/adapters/${path.slice(2)}.ts`),
    )
      .sort()
      .join(" ");
  expect(names).toMatchInlineSnapshot(`
    {
      ".": "ToolError content createGateway errorCodes failure isAuthenticated mcpTool openSqlHelpdesk prompt resource service success tool unwrap",
      "./ai-sdk": "aiSdkTools",
      "./express": "handlerTool mount",
      "./fastify": "handlerTool mount",
      "./hono": "handlerTool mount",
      "./nestjs": "mount",
    }
  `);
});

test("the package's types are pinned", () => {
  const lists = [...readFileSync(new URL("src/index.ts", root), "utf8").matchAll(/export (type )?\{([^}]*)\}/g)];
  const types = lists.flatMap(([, all, list]) =>
    list.split(",").flatMap((name) => (all || /\btype /.test(name) ? name.replace(/\btype /, "").trim() || [] : [])),
  );
  expect(types.sort().join(" ")).toMatchInlineSnapshot(
    `"AgentContext AgentFunction ApprovalFilter ApprovalRecord ApproveOptions Authenticate Call CallFilter CallOptions CallRecord CallerInput Content ContentBlock Customer ErrorCode Failure Gateway GatewayOptions GrantRecord Helpdesk HelpdeskRecords ListenOptions Listening MapError Middleware as Stage NewToken Order OrderSummary Outcome Payout Permission Preview PreviewResult Principal as Caller PromptDefinition PromptMessage ResourceDefinition ServiceDefinition Services SqlHelpdesk Ticket TicketComment TicketSummary Tier TokenRecord ToolContext ToolDefinition ToolOptions"`,
  );
});

test("a gateway's members are pinned", async () => {
  const { logs: _, ...gateway } = await startGateway();
  expect(Object.keys(gateway).sort().join(" ")).toMatchInlineSnapshot(
    `"approvals call calls close dashboard fetch grants handler listen register resourceUpdated tokens unregister use"`,
  );
});

test("a module in a project without the package gets every export that defines something", async () => {
  const { createGateway: _, ...others } = await import("../../src/index.ts");
  expect((await import("../../src/gateway/library.ts")).library).toEqual(others);
});
