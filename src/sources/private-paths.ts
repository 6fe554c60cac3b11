import type { Config } from "../config/load.ts";
import { ownPaths } from "./own-paths.ts";
import { sourcesIn } from "./types.ts";

/** The paths that no tool may expose: the gateway's own, and the files that its sources load. */
export function privatePaths(config: Config, storeUrl: string, moduleFiles: readonly string[]): string[] {
  return [...ownPaths(config, storeUrl, moduleFiles), ...sourcesIn(config.settings).flatMap(({ files = [] }) => files)];
}
