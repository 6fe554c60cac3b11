import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { cleanUp } from "./processes.ts";
import { type Suite, toMarkdown } from "./report.ts";

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean", default: false }, data: { type: "string" } },
  allowPositionals: true,
});
const known = readdirSync(new URL("suites", import.meta.url))
  .filter((file) => file.endsWith(".ts"))
  .map((file) => file.replace(/\.ts$/, ""));
const unknown = positionals.find((name) => !known.includes(name));
if (unknown) throw new Error(`There is no suite "${unknown}". The suites are ${known.join(", ")}.`);

console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0]?.model}.`);
for (const name of positionals.length > 0 ? positionals : known) {
  try {
    const suite: Suite = (await import(`./suites/${name}.ts`)).default;
    const report = await suite(values);
    console.log(`\n${toMarkdown(report)}`);
    if (report.targets.some(({ isMet }) => !isMet)) process.exitCode = 1;
  } catch (error) {
    console.error(`\nThe suite "${name}" failed:`, error);
    process.exitCode = 1;
  } finally {
    await cleanUp();
  }
}
