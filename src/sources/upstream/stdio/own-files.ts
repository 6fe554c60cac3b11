import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Config, envFileIn } from "../../../config/load.ts";
import type { OwnFiles } from "../../../isolation/launcher/sandbox/confinement.ts";
import { storePaths } from "../../own-paths.ts";

/** The default name of a backup, and the draft of any. */
const backupName = /^toolkeep-[\dT-]+\.db|\.partial_[0-9a-f]{8}/;
/** The size of a key file that Toolkeep wrote. */
const keyFileBytes = 44;

/** Where links to secrets have led. A server can remove a link, and its target must stay hidden all the same. */
const linkTargets = new Set<string>();

/** Sorts the private paths into those that a server must not read and those that it must not change. */
export function ownFiles({ file, folder, storeUrl, settings }: Config, privatePaths: readonly string[]): OwnFiles {
  // The folder of marks is made late and holds no secret.
  const isData = (path: string): boolean => !path.endsWith(".marks");
  const store = storePaths(storeUrl).filter(isData);
  const isStoreCopy = (name: string): boolean =>
    backupName.test(name) || (store.length > 0 && isData(name) && `${name}.`.replace(/[-~]/g, ".").startsWith(stem));
  const stem = `${basename(storeUrl)}.`.replace(/[-~]/g, ".");
  const backups = [...new Set([folder, ...store.map(dirname)])].flatMap((place) => backupsIn(place, isStoreCopy));
  const dotenv = envFileIn(folder);
  const { key } = settings.store;
  // A folder named `.env` is a Python environment, which a server may be running from.
  const isVenv = attempt(() => statSync(dotenv).isDirectory());
  const holdsKey = file && key && attempt(() => readFileSync(file).includes(key));
  const replaceable = [
    isVenv ? [] : dotenv,
    holdsKey ? file : [],
    store.filter((path) => path.endsWith(".key")),
  ].flat();
  const fixed = [...replaceable, join(folder, ".toolkeep"), ...store];
  for (const path of fixed) {
    const real = attempt(() => realpathSync.native(path)) ?? path;
    if (real !== path) linkTargets.add(real);
  }
  return {
    secret: [...fixed, ...linkTargets, ...backups],
    replaceable,
    code: privatePaths.filter((path) => path !== dotenv),
    mayBeSecret: (name) => isStoreCopy(name) || name.endsWith(".key"),
  };
}

/** A backup under any other name is known by the key file beside it. */
function backupsIn(folder: string, isStoreCopy: (name: string) => boolean): string[] {
  return (attempt(() => readdirSync(folder)) ?? []).flatMap((name) => {
    if (isStoreCopy(name)) return [join(folder, name)];
    if (!name.endsWith(".key")) return [];
    const path = join(folder, name);
    const isOurs = /\.(db|sqlite3?)\.key$/.test(name) || attempt(() => statSync(path).size) === keyFileBytes;
    return isOurs ? [path, path.slice(0, -".key".length)] : [];
  });
}

function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
