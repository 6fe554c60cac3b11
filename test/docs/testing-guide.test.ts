import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { toolkeep } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";

const url = (path) => new URL(`../../${path}`, import.meta.url);
const guide = readFileSync(url("docs/testing.md"), "utf8");
const files = Object.fromEntries(
  [...guide.matchAll(/^```\w+\n((?:\/\/|#) (\S+)\n.*?)^```/gms)].map(([, code, name]) => [name, code]),
);

function project() {
  const folder = folderWith({
    ...files,
    "package.json": '{ "type": "module" }',
    "node_modules/toolkeep/package.json": '{ "type": "module", "exports": "./index.js" }',
    "node_modules/toolkeep/index.js": `export * from "${url("src/index.ts")}";`,
  });
  symlinkSync(
    fileURLToPath(url("node_modules/@modelcontextprotocol")),
    join(folder, "node_modules/@modelcontextprotocol"),
  );
  return folder;
}

test("the guide's tests pass", { timeout: 180_000 }, async () => {
  // One process runs every file, since each would compile the library again.
  const imports = Object.keys(files).flatMap((name) => (name.endsWith(".test.js") ? `import "./${name}";` : []));
  const flags = ["--import", url("test/support/register.js").href, "--test-reporter=tap", "--input-type=module"];
  const { all } = await execa(process.execPath, [...flags, "-e", imports.join("")], {
    cwd: project(),
    all: true,
    reject: false,
  });
  expect(all).toContain(`# pass ${guide.match(/^test\(/gm).length}\n# fail 0`);
});

test("the guide's policy cases pass", async () => {
  const folder = folderWith(files);
  expect((await toolkeep(folder, ["policy", "test", "policy.test.yaml"])).stdout).toBe("3 passed, 0 failed.");
});
