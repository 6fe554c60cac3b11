import { unwatchFile, watchFile } from "node:fs";
import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { ConfigFile } from "../config/file.ts";
import { type Config, configFrom, envFileIn } from "../config/load.ts";
import { fileKey, type Settings } from "../config/settings.ts";
import type { ConfigWatch } from "../features/feature.ts";
import { messageOf } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { gatewayActor, recordEvent } from "../store/events.ts";
import type { Core } from "./core.ts";
import { type GatewayOptions, settingsIn } from "./options.ts";

const pollMs = 250;
/** A file that is still being written may parse, and lack the overrides at its end. So it must rest for longer than a poll. */
const restMs = 300;
/** A module or a service that never finishes starting must not hold up the save that mends it. */
const loadSeconds = 30;

/** Polls, since an editor's or a mounted volume's way of replacing a file escapes a watcher. */
export function followConfigFile(core: Core, file: string, options: GatewayOptions): ConfigWatch {
  let applying = Promise.resolve();
  const apply = async (): Promise<void> => {
    const written = await ConfigFile.read(file);
    const config = await configFrom(written, settingsIn(options));
    const isSame = JSON.stringify(config) === JSON.stringify(core.config);
    const hasNewCode = await core.registration.isOutdated(config);
    if (isSame && !hasNewCode) return;
    if (written.text.trim() === "") throw new Error(`${file} is empty.`);
    const before = readAtStart(core.config.settings);
    for (const [key, value] of Object.entries(readAtStart(config.settings))) {
      if (!isDeepStrictEqual(value, before[key])) core.log.warn(`The change to ${key} takes effect at the next start.`);
    }
    const sections = changedSections(core.config.settings, config.settings);
    if (hasNewCode && options.watch && !sections.includes("tools")) sections.push("tools");
    await applyInTime(core, config);
    core.log.info(`Reloaded ${isSame ? "the modules" : file}.`);
    await recordEvent(core.store.db, gatewayActor, "config.reload", file, { sections, host: hostname() }).catch(
      (err: unknown) => core.log.error({ err }, "The reload could not be recorded in the trail."),
    );
  };
  const applyAll = async (): Promise<void> => {
    if (!options.watch) return apply();
    const { reportChanges } = await import("./watch.ts");
    const { tools } = core.registry.catalogue;
    await apply();
    await Promise.all([...core.documents].map((document) => document.reloadIfChanged()));
    reportChanges(core, tools, core.registry.catalogue.tools);
  };
  const reload = (repeatsProblem: boolean): Promise<void> => {
    if (core.shutdown.hasBegun) return applying;
    applying = applying.then(applyAll).then(
      () => {
        if (watch.problem && options.watch) core.log.info("The files load again, and are in force.");
        watch.problem = undefined;
      },
      (error: unknown) => {
        const kept = options.watch ? "tools and config stay" : "config stays";
        const problem = `The last good ${kept} in force. ${messageOf(error)}`;
        if (repeatsProblem || problem !== watch.problem) core.log.error(problem);
        watch.problem = problem;
      },
    );
    return applying;
  };
  const watch: ConfigWatch = { reload: () => reload(true) };
  // It also runs once at the start, for an edit made while the sources were starting.
  const rest = setTimeout(() => reload(!options.watch), restMs).unref();
  const onChange = (): void => void rest.refresh();
  const files = [file, envFileIn(core.config.folder)];
  for (const path of files) watchFile(path, { interval: pollMs, persistent: false }, onChange);
  if (options.watch)
    void import("./watch.ts").then((all) => core.shutdown.hasBegun || all.pollProjectFiles(core, pollMs, onChange));
  core.shutdown.beforeDrain(() => {
    for (const path of files) unwatchFile(path, onChange);
    clearTimeout(rest);
  });
  core.shutdown.afterDrain(() => applying);
  return watch;
}

function applyInTime(core: Core, config: Config): Promise<void> {
  const late = new AbortController();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      // Past the modules, the config is in force already, and only a source is slow.
      if (core.config === config) return;
      late.abort();
      reject(new Error(`The modules and their services did not finish loading in ${loadSeconds} seconds.`));
    }, loadSeconds * 1000).unref();
    void core
      .apply(config, late.signal)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

/** Names only, since the values may be secret. */
function changedSections(before: JsonObject, after: JsonObject): string[] {
  const keys = Object.keys({ ...before, ...after });
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key])).map(fileKey);
}

function readAtStart({ store, log, telemetry, server }: Settings): Record<string, unknown> {
  return { store, log, telemetry, "server.host": server.host, "server.port": server.port };
}
