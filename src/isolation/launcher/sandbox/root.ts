import { readFile, writeFile } from "node:fs/promises";

export const isRoot: boolean = process.getuid?.() === 0;

/** Root's rights over other users' files. None of them can change a mount or inspect a process outside the sandbox. */
export const rootCapabilities: readonly string[] = ["CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN", "CAP_SETFCAP"];

/** Makes every user and group known in a sandbox. Bubblewrap maps only its own, and root would lose the others' files. */
export async function mapEveryUser(pid: number): Promise<void> {
  for (const file of ["uid_map", "gid_map"]) {
    const own = await readFile(`/proc/self/${file}`, "utf8");
    await writeFile(`/proc/${pid}/${file}`, own.replace(/^ *(\d+) +\d+ +(\d+)$/gm, "$1 $1 $2"));
  }
}
