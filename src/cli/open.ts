import type { Command } from "commander";
import type { Core } from "../gateway/core.ts";
import type { Project } from "../project.ts";
import { reserveStdout } from "../server/mcp/stdout.ts";

const briefLog = { log: { format: "text" } } as const;

/** The `--config` in force, wherever on the line it was given. */
export function configPath(command: Command): string {
  return command.optsWithGlobals().config;
}

/** Runs a command that needs the config and the store, and loads no tool. */
export async function withProject<Result>(
  command: Command,
  work: (project: Project) => Promise<Result>,
): Promise<Result> {
  const { openProject } = await import("../project.ts");
  const project = await openProject(configPath(command), briefLog);
  try {
    if (project.config.proxy) await (await import("../isolation/egress/egress.ts")).useProxy(project.config.proxy);
    return await work(project);
  } finally {
    await project.store.close();
  }
}

/** Runs a command that lists or calls tools. What a tool prints goes to stderr, so stdout holds the answer alone. */
export async function withCore<Result>(command: Command, work: (core: Core) => Promise<Result>): Promise<Result> {
  reserveStdout();
  const { openCore } = await import("../gateway/core.ts");
  const core = await openCore({ config: configPath(command), ...briefLog });
  try {
    return await work(core);
  } finally {
    await core.close();
  }
}
