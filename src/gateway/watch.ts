import { fileVersion } from "../lib/file-version.ts";
import { startJob } from "../lib/periodic-job.ts";
import { tiers } from "../model/principal.ts";
import type { Tool } from "../model/tool.ts";
import type { Core } from "./core.ts";

/** Calls `onChange` at each poll that finds a module, a file that one imports, or an API document changed. */
export function pollProjectFiles(core: Core, pollMs: number, onChange: () => void): void {
  let seen: string | undefined;
  const poll = async (): Promise<void> => {
    const documents = [...core.documents].flatMap(({ files }) => files);
    const files = new Set([...(await core.registration.followedFiles()), ...documents]);
    const versions = JSON.stringify([...files].sort().map((file) => [file, fileVersion(file)]));
    if (versions !== seen) onChange();
    seen = versions;
  };
  const job = startJob(poll, (err) => core.log.warn({ err }, "The project's files cannot be watched."), pollMs);
  core.shutdown.beforeDrain(() => job.stop());
}

/** Tells the author which tools a reload added and removed, and warns of each that it left less guarded. */
export function reportChanges({ log }: Core, before: readonly Tool[], after: readonly Tool[]): void {
  const [old, now] = [byName(before), byName(after)];
  const added = [...now.keys()].filter((name) => !old.has(name));
  const removed = [...old.keys()].filter((name) => !now.has(name));
  if (added.length > 0) log.info(`Added ${listed(added)}.`);
  if (removed.length > 0) log.info(`Removed ${listed(removed)}.`);
  for (const [name, tool] of now) {
    const was = old.get(name);
    if (was && was.hitlMode !== "none" && tool.hitlMode === "none") log.warn(`${name} no longer needs approval.`);
    if (was && tiers.indexOf(tool.tier) < tiers.indexOf(was.tier))
      log.warn(`${name} now needs only tier ${tool.tier}, where it needed ${was.tier}.`);
  }
}

function byName(tools: readonly Tool[]): Map<string, Tool> {
  return new Map(tools.map((tool) => [tool.name, tool]));
}

function listed(names: readonly string[]): string {
  return names.slice(0, 10).join(", ") + (names.length > 10 ? ` and ${names.length - 10} more` : "");
}
