import { realpathSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { cli, toolkeep } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";

test("a command that another suggests has the same --config", async () => {
  const cwd = folderWith({ "my shop.yaml": "name: shop" });
  const { stdout } = await toolkeep(cwd, ["mcp", "add", "up", "--command", "none", "--config", "my shop.yaml"]);
  expect(stdout).toContain("`toolkeep mcp test up --config 'my shop.yaml'`");
});

test("serve and the sign-in page name the config and the port, but tell no path to a stranger", async () => {
  const cwd = realpathSync(folderWith({ "shop.yaml": "name: shop" }));
  const env = { npm_lifecycle_script: "toolkeep serve" };
  const server = execa(process.execPath, [cli, "serve", "--port", "0", "--config", "shop.yaml"], {
    cwd,
    env,
    reject: false,
  });
  onTestFinished(async () => {
    server.kill();
    await server;
  });
  let printed = "";
  server.stdout.on("data", (chunk) => {
    printed += chunk;
  });
  await expect.poll(() => printed, { timeout: 50_000 }).toContain("signs you in.");
  const { origin, port } = new URL(/http:\S+/.exec(printed)[0]);
  expect(printed).toContain(`\`npx toolkeep dashboard --port ${port} --config shop.yaml\``);
  const linkCommand = async (headers) =>
    (await (await fetch(`${origin}/auth/methods`, { headers })).json()).commands.link;
  expect(await linkCommand({})).toBe(`npx toolkeep dashboard --port ${port} --config ${join(cwd, "shop.yaml")}`);
  expect(await linkCommand({ "x-forwarded-for": "192.0.2.1" })).toBe("toolkeep dashboard --config FILE");
});
