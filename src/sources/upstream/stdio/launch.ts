import { writeFile } from "node:fs/promises";
import { type Config, envFileIn } from "../../../config/load.ts";
import { launch } from "../../../isolation/launcher/launch.ts";
import type { OutputTail } from "../../../isolation/launcher/output-tail.ts";
import type { ProcessGroup, Program } from "../../../isolation/launcher/process-group.ts";
import type { Confinement } from "../../../isolation/launcher/sandbox/confinement.ts";
import { ownPaths } from "../../own-paths.ts";
import type { Upstream } from "../upstream.ts";
import { ownFiles } from "./own-files.ts";

/** Starts a server's process, confined as its settings say. */
export function launchServer(upstream: Upstream, program: Program, tail: OutputTail): Promise<ProcessGroup> {
  const { name, settings, builtins, log } = upstream;
  const config = (): Config => builtins?.config() ?? upstream.config;
  const confinement: Confinement = {
    lists: settings.sandbox,
    bubblewrap: config().settings.sandbox.bubblewrap,
    projectFolder: config().folder,
    ownFiles: () => ownFiles(config(), builtins?.privatePaths() ?? ownPaths(config(), config().storeUrl, [])),
    // Only a file that exists can be hidden, and a server could otherwise write a `.env` for the gateway to load.
    async prepare() {
      if (config().file)
        await writeFile(envFileIn(config().folder), "", { flag: "wx", mode: 0o600 }).catch(() => undefined);
    },
    egress: () => config().settings.egress,
    warn: (message) => log.warn({ server: name }, `${name}: ${message}`),
  };
  return launch(program, confinement, tail);
}
