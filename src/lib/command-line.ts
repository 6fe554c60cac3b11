/** How this process was started, so that the commands which its messages suggest reach the same gateway. */
interface Start {
  /** `npx toolkeep` where a package manager put the program on the path. */
  program: string;
  /** The `--config` that was given. */
  config?: string;
  /** The port, if `serve` was given one in place of the config's. */
  port?: number;
}

let start: Start = { program: "toolkeep" };

export function noteStart(facts: Partial<Start>): void {
  start = { ...start, ...facts };
}

/** A command as it must be typed: `commandLine("mcp test github")`. */
export function commandLine(words: string, config: string | undefined = start.config): string {
  const port = words.startsWith("dashboard") && start.port ? ` --port ${start.port}` : "";
  return `${start.program} ${words}${port}${config === undefined ? "" : ` --config ${quoted(config)}`}`;
}

/** The same for callers, strangers and chat channels, who are not told this machine's paths. */
export function publicCommandLine(words: string): string {
  return `toolkeep ${words}${start.config === undefined ? "" : " --config FILE"}`;
}

/** What any command begins with, for a reader who may be in another folder than this process. */
export function commandPrefix(configFile: string | undefined): string {
  return `${start.program} --config ${quoted(configFile ?? "FILE")}`;
}

function quoted(path: string): string {
  return /^[\w./:-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
