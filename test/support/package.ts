import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** Packs what was last built into a new folder outside the checkout. */
export async function pack() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "toolkeep-pack-")));
  const { stdout } = await execa("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: root });
  return {
    folder,
    tarball: join(folder, stdout.split("\n").at(-1)),
    remove: () => rmSync(folder, { recursive: true }),
  };
}

/** Installs the tarball alone in an empty project. `megabytes` is the size of its node_modules on disk. */
export async function installAlone() {
  const { folder, tarball, remove } = await pack();
  await execa("npm", ["install", "--prefer-offline", "--no-audit", "--prefix", folder, tarball]);
  const megabytes = Number.parseInt((await execa("du", ["-sm", join(folder, "node_modules")])).stdout, 10);
  return { folder, megabytes, remove };
}
