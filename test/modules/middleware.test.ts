import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolkeep } from "../support/cli.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, serveGateway } from "../support/mcp.ts";

const tools = `import { tool } from "toolkeep";
const input = { type: "object", properties: { trail: { type: "string" } } };
export const echo = tool({ name: "echo", description: "Echo.", input, run: ({ trail }) => trail });
export const pay = tool({ name: "pay", description: "Pay.", write: true, risk: "high", hitlMode: "suspend", run: () => "paid" });`;
const marking = (mark) =>
  `(call, next) => { call.args = { trail: (call.args.trail ?? "") + ${mark} }; return next(); }`;
const freeze = `import { existsSync } from "node:fs";
import { failure } from "toolkeep";
export default (call, next) => existsSync(new URL("frozen", import.meta.url)) ? failure("FORBIDDEN", "Frozen.") : next();`;

function project(middleware, files, more = "") {
  const folder = folderWith({
    "toolkeep.yaml": `tools: [./tools.ts]\nmiddleware: ${middleware}\n${more}`,
    "tools.ts": tools,
    ...files,
  });
  return { folder, config: join(folder, "toolkeep.yaml") };
}

test("it runs in the order of the list, sees the .env, and is outside what code adds", async () => {
  const { folder, config } = project('[./a.ts, "./b.mjs#both"]', {
    ".env": "MARK=a",
    "a.ts": `export default ${marking("process.env.MARK")}`,
    "b.mjs": `export const both = [${marking('"b"')}, ${marking('"c"')}]`,
    "d.cjs": `module.exports = ${marking('"d"')}`,
  });
  const { gateway, connect } = await serveGateway({ config, middleware: [join(folder, "d.cjs")] });
  gateway.use((call, next) => {
    call.args = { trail: `${call.args.trail}e` };
    return next();
  });
  expect((await callTool(await connect(), "echo")).value).toBe("abcde");
});

test.each([
  ["[./none.ts]", "", /toolkeep.yaml:2:\d+ middleware\[0\]: there is no file .*none.ts/],
  [
    "[./a.ts]",
    "export const freeze = (call, next) => next();",
    "a.ts has no default export. To use another, name it: a.ts#freeze",
  ],
  ['["./a.ts#frieze"]', "export default (call, next) => next();", 'a.ts has no export "frieze"'],
  ["[./a.ts]", "export default {};", "must be a function of (call, next)"],
  ["[./a.ts]", "export default [];", "must be a function of (call, next)"],
  ["[./a.ts]", "export default class Guard {}", "must be a function of (call, next)"],
  ["[./a.ts]", "export default (req, res, next) => next();", "must be a function of (call, next)"],
  ["[./a.ts]", '\n\nthrow new Error("No key.");', "Cannot load a.ts: No key. (at a.ts:3)"],
])("%s with `%s` refuses the start", async (entries, source, message) => {
  await expect(startGateway({ config: project(entries, { "a.ts": source }).config })).rejects.toThrow(message);
});

test("a call from the CLI passes it", async () => {
  const { folder } = project("[./freeze.ts]", { "freeze.ts": freeze, frozen: "" });
  const { exitCode, stdout, stderr } = await toolkeep(folder, ["call", "echo", "{}"]);
  expect(exitCode).not.toBe(0);
  expect(stdout + stderr).toContain("Frozen.");
});

test("an approved call passes it again when it runs", async () => {
  const { folder, config } = project("[./freeze.ts]", { "freeze.ts": freeze });
  const gateway = await startGateway({ config });
  const { approvalId } = (await gateway.call("pay")).error;
  writeFileSync(join(folder, "frozen"), "");
  await gateway.approvals.approve(approvalId);
  await expect.poll(async () => JSON.stringify(await gateway.approvals.get(approvalId))).toContain("Frozen.");
});

test("file tools can change neither it nor what it imports", async () => {
  const { config } = project(
    "[./guards/a.ts]",
    { "guards/a.ts": 'export { default } from "../lib.ts";', "lib.ts": "export default (call, next) => next();" },
    "builtins: [code]\nworkspace: .",
  );
  const gateway = await startGateway({ config });
  const write = (path) => gateway.call("file_write", { path, content: "x" });
  expect((await write("notes.txt")).ok).toBe(true);
  for (const path of ["guards/a.ts", "lib.ts"]) expect((await write(path)).error.code).toBe("FORBIDDEN");
});
