import { execFile } from "node:child_process";
import { promisify } from "node:util";

const probe = ["--unshare-user", "--dev-bind", "/", "/", "--cap-drop", "ALL", "--clearenv", "/bin/sh", "-c", ":"];

/** Only success is remembered: a sandbox that worked once is never again taken to be missing. */
const working = new Set<string>();

/** Why no server can be sandboxed on this machine, or `undefined` if one can. */
export async function sandboxProblem(bubblewrap: string): Promise<string | undefined> {
  if (process.platform !== "linux") return "bubblewrap runs only on Linux";
  if (working.has(bubblewrap)) return undefined;
  try {
    await promisify(execFile)(bubblewrap, probe, { env: { PATH: process.env.PATH } });
    working.add(bubblewrap);
    return undefined;
  } catch (error) {
    const { code, stderr } = Object(error);
    if (code === "ENOENT" || code === "EACCES") return `${bubblewrap} was not found; install the bubblewrap package`;
    // A passing shortage of memory or descriptors must not start a server unconfined.
    if (typeof code !== "number") throw error;
    return stderr.trim().slice(0, 500) || `${bubblewrap} exited with status ${code}`;
  }
}
