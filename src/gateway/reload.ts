import { unwatchFile, watchFile } from "node:fs";
import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { ConfigFile } from "../config/file.ts";
import { configFrom, envFileIn } from "../config/load.ts";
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

/** Polls, since an editor's or a mounted volume's way of replacing a file escapes a watcher. */
export function followConfigFile(core: Core, file: string, options: GatewayOptions): ConfigWatch {
  let applying = Promise.resolve();
  const apply = async (): Promise<void> => {
    const written = await ConfigFile.read(file);
    const config = await configFrom(written, settingsIn(options));
    if (JSON.stringify(config) === JSON.stringify(core.config)) return;
    if (written.text.trim() === "") throw new Error(`${file} is empty.`);
    const before = readAtStart(core.config.settings);
    for (const [key, value] of Object.entries(readAtStart(config.settings))) {
      if (!isDeepStrictEqual(value, before[key])) core.log.warn(`The change to ${key} takes effect at the next start.`);
    }
    const sections = changedSections(core.config.settings, config.settings);
    await core.apply(config);
    core.log.info(`Reloaded ${file}.`);
    await recordEvent(core.store.db, gatewayActor, "config.reload", file, { sections, host: hostname() }).catch(
      (err: unknown) => core.log.error({ err }, "The reload could not be recorded in the trail."),
    );
  };
  const watch: ConfigWatch = {
    reload() {
      if (core.shutdown.hasBegun) return applying;
      applying = applying.then(apply).then(
        () => {
          watch.problem = undefined;
        },
        (error: unknown) => {
          watch.problem = `The last good config stays in force. ${messageOf(error)}`;
          core.log.error(watch.problem);
        },
      );
      return applying;
    },
  };
  // It also runs once at the start, for an edit made while the sources were starting.
  const rest = setTimeout(watch.reload, restMs).unref();
  const onChange = (): void => void rest.refresh();
  const files = [file, envFileIn(core.config.folder)];
  for (const path of files) watchFile(path, { interval: pollMs, persistent: false }, onChange);
  core.shutdown.beforeDrain(() => {
    for (const path of files) unwatchFile(path, onChange);
    clearTimeout(rest);
  });
  core.shutdown.afterDrain(() => applying);
  return watch;
}

/** Names only, since the values may be secret. */
function changedSections(before: JsonObject, after: JsonObject): string[] {
  const keys = Object.keys({ ...before, ...after });
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key])).map(fileKey);
}

function readAtStart({ store, log, telemetry, server }: Settings): Record<string, unknown> {
  return { store, log, telemetry, "server.host": server.host, "server.port": server.port };
}
