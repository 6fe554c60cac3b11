import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getBOMEncoding } from "@exodus/bytes/encoding.js";
import { parse } from "dotenv";
import { stringify } from "yaml";
import { readEnvText } from "../../config/dotenv.ts";
import { appendLines } from "../../config/text-file.ts";
import { commandLine } from "../../lib/command-line.ts";
import { decodeText } from "../../lib/text.ts";
import { packageRoot } from "../../package.ts";

const firstTool = `import { tool } from "toolkeep";
import { z } from "zod";

export const greet = tool({
  name: "hello.greet",
  description: "Greet someone by name.",
  input: z.object({ name: z.string() }),
  run: ({ name }) => \`Hello, \${name}!\`,
});
`;

/** The store, the variables, and the backups that `store backup` names, with their keys. */
const privateFiles = [".toolkeep/", ".env", "toolkeep-*.db*"];

const furtherOptions = `
# Ask a human before a tool runs:
# tool_overrides:
#   "*.delete_*": { risk: high }
`;

/** Starts a project at a config path, and gives the sentences that say what was done. It replaces no file. */
export async function startProject(path: string, spec: string | undefined): Promise<string[]> {
  if (existsSync(path)) throw new Error(`${path} is there already. Edit it, or start the project in another folder.`);
  const folder = dirname(resolve(path));
  const api = spec === undefined ? undefined : await (await import("./starter-api.ts")).starterApi(spec, folder);
  const name = basename(folder) || "toolkeep";
  const envFile = join(folder, ".env");
  const variables = api ? parse(await readEnvText(envFile)) : {};
  await mkdir(folder, { recursive: true });
  await writeFile(
    path,
    schemaLink(folder) + stringify(api ? { name, apis: [api.entry] } : { name, tools: ["./tools"] }) + furtherOptions,
    {
      flag: "wx",
    },
  );
  await ignorePrivateFiles(join(folder, ".gitignore"));
  if (api) {
    const lines = api.variables.filter((name) => !Object.hasOwn(variables, name)).map((name) => `${name}=`);
    await appendLines(envFile, lines, 0o600);
    return [`Wrote ${path}.`, ...api.notes, `Next: ${commandLine("tools list")}`];
  }
  if (existsSync(join(folder, "tools")))
    return [`Wrote ${path}, which loads the modules in tools/.`, `Next: ${commandLine("tools list")}`];
  await mkdir(join(folder, "tools"));
  await writeFile(join(folder, "tools", "hello.ts"), firstTool);
  return [`Wrote ${path} and tools/hello.ts.`, `Next: ${commandLine(`call hello.greet '{"name": "world"}'`)}`];
}

/** Editors with the YAML language server complete and check the file by this line. */
function schemaLink(folder: string): string {
  const schema = fileURLToPath(new URL("toolkeep.schema.json", packageRoot));
  return `# yaml-language-server: $schema=${relative(folder, schema).replaceAll("\\", "/")}\n`;
}

async function ignorePrivateFiles(path: string): Promise<void> {
  const bytes = existsSync(path) ? await readFile(path) : Buffer.alloc(0);
  const text = decodeText(bytes);
  // Git cannot read UTF-16, and would ignore nothing.
  if (getBOMEncoding(bytes)?.startsWith("utf-16")) await writeFile(path, text);
  const present = text.split(/\r?\n/);
  await appendLines(
    path,
    privateFiles.filter((line) => !present.includes(line)),
  );
}
