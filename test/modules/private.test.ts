import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Workspace } from "../../src/isolation/paths/workspace.ts";
import { withPlaceholders } from "../../src/isolation/sandbox/bubblewrap/placeholders.ts";
import { sharedLoader } from "../../src/sources/modules/loader.ts";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";

const config = "tools: [./tools]\nmiddleware: [./guard.mjs]\nbuiltins: [code]\nworkspace: .\n";
const files = {
  "toolkeep.yaml": config,
  "package.json": JSON.stringify({ type: "module", imports: { "#rates": "./lib/rates.js" } }),
  "guard.mjs": 'export { default } from "./lib/pass.js";',
  "lib/pass.js": 'import "./deeper.mjs"; import "#rates"; export default (call, next) => next();',
  "lib/deeper.mjs": "",
  "lib/rates.js": "",
  "tools/a.ts": `import { tool } from "toolkeep";
    import type { Shape } from "../lib/types.ts";
    import "../lib/bare";
    import "../lib/compiled.js";
    import "../lib/folder";
    export default tool({ name: "a", description: 'Fades from "#fff".', run: () => import("../lib/later.ts") });`,
  "lib/types.ts": "",
  "lib/bare.ts": "",
  "lib/compiled.ts": "",
  "lib/folder/index.ts": "",
  "lib/later.ts": "",
};

async function writable(gateway, paths) {
  const outcomes = await Promise.all(paths.map((path) => gateway.call("file_write", { path, content: "" })));
  return paths.filter((_, index) => outcomes[index].error?.code !== "FORBIDDEN");
}

test.each([false, true])("with watch %s, file tools cannot change what an import would load", async (watch) => {
  const gateway = await startGateway({ config: join(folderWith(files), "toolkeep.yaml"), watch });
  const imported = ["pass.js", "deeper.mjs", "rates.js", "bare.ts", "compiled.ts", "folder/index.ts", "later.ts"];
  const triedFirst = ["bare", "bare.js", "compiled.js", "compiled.js.ts", "folder.js", "folder/index.js"];
  const free = ["lib/types.ts", "lib/other.ts", "lib/bare.md", "lib/folder/notes.md"];
  const all = [...[...imported, ...triedFirst].map((path) => `lib/${path}`), ...free];
  expect(await writable(gateway, all)).toEqual(free);
});

test("nor can they from the CLI, where Node itself imports JavaScript", async () => {
  const { stdout, stderr } = await toolkeep(folderWith(files), [
    "call",
    "file_write",
    '{"path":"lib/deeper.mjs","content":"1"}',
  ]);
  expect(stdout + stderr).toContain("FORBIDDEN");
});

test("under watch, they cannot supply an import that is missing", async () => {
  const folder = folderWith(files);
  const gateway = await startGateway({ config: join(folder, "toolkeep.yaml"), watch: true });
  writeFileSync(join(folder, "tools/b.ts"), 'import "../lib/next.ts";');
  await expect.poll(() => gateway.logs.join()).toContain("Cannot load tools/b.ts");
  expect(await writable(gateway, ["lib/next.ts"])).toEqual([]);
});

test("they cannot change a file that an API document refers to", async () => {
  const paths = { "/one": { $ref: "./item.json" } };
  const folder = folderWith({
    "toolkeep.yaml":
      "apis: [{ name: shop, spec: ./api.json, base_url: 'http://127.0.0.1:1' }]\nbuiltins: [code]\nworkspace: .",
    "api.json": JSON.stringify({ openapi: "3.1.0", info: { title: "", version: "" }, paths }),
    "item.json": JSON.stringify({ get: { operationId: "first", responses: {} } }),
  });
  const gateway = await startGateway({ config: join(folder, "toolkeep.yaml") });
  expect(await writable(gateway, ["item.json", "other.json"])).toEqual(["other.json"]);
});

test("a command's placeholder is not imported in place of a module", async () => {
  const folder = folderWith({ "a.ts": 'export { limit } from "./limit";', "limit.ts": "export const limit = 5;" });
  const workspace = await Workspace.at(folder, [join(folder, "limit"), join(folder, "limit.js")]);
  const command = {
    workspace,
    writable: true,
    caller: { kind: "local", id: "local" },
    signal: new AbortController().signal,
  };
  await withPlaceholders(command, async () => {
    expect(existsSync(join(folder, "limit.js"))).toBe(true);
    expect((await sharedLoader().import(join(folder, "a.ts"))).limit).toBe(5);
  });
});
