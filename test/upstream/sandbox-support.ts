import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sandboxProblem } from "../../src/isolation/launcher/sandbox/probe.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { fixture, settled } from "./support.ts";

export const hasNoSandbox = Boolean(await sandboxProblem("bwrap"));

export const secret = "marmalade-on-toast";

export const probing = (settings = {}) => ({
  name: "up",
  command: process.execPath,
  args: [fixture("probing-server.js")],
  protocol: "legacy",
  ...settings,
});

/** A gateway on the project in `<outer>/app`. `run` calls a function inside the server `up`. */
export async function startProject(config, files = {}) {
  const all = {
    ".env": `API_TOKEN=${secret}\n`,
    "notes.txt": "jam",
    ...files,
    "toolkeep.yaml": JSON.stringify(config),
  };
  const present = Object.entries(all).filter(([, text]) => text !== undefined);
  const outer = folderWith(Object.fromEntries(present.map(([name, text]) => [join("app", name), text])));
  const folder = join(outer, "app");
  const gateway = await settled(await startGateway({ config: join(folder, "toolkeep.yaml") }));
  const runIn =
    (server) =>
    async (work, ...args) => {
      const outcome = await gateway.call(`${server}.run`, { source: String(work), args });
      return outcome.ok ? outcome.value.value : outcome.error.message;
    };
  const run = runIn("up");
  const read = (path) => run((file) => fs.readFileSync(file, "utf8"), path);
  const write = (path) => run((file) => fs.writeFileSync(file, "changed") ?? "written", path);
  /** Saves a file as many editors do. */
  const replace = (name, text) => {
    writeFileSync(join(outer, "draft"), text);
    renameSync(join(outer, "draft"), join(folder, name));
  };
  return { gateway, outer, folder, run, runIn, read, write, replace };
}
