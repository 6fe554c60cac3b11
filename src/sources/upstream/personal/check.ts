import { constants } from "node:fs";
import { access } from "node:fs/promises";
import { delimiter, resolve } from "node:path";
import { reasonOf } from "../errors.ts";
import { checkOAuthServer } from "../oauth/client.ts";
import { challengeOf } from "../oauth/discovery.ts";
import type { Upstream } from "../upstream.ts";

/** Why no person's process could start, if that shows without starting one. */
export async function programProblem({ settings, folder }: Upstream): Promise<string | undefined> {
  const { command, env, cwd = folder } = settings;
  // Windows finds a program under other names too.
  if (command === undefined || process.platform === "win32") return undefined;
  const folders = command.includes("/") ? [""] : (env.PATH ?? process.env.PATH ?? "").split(delimiter);
  const found = Promise.any(folders.map((each) => access(resolve(cwd, each, command), constants.X_OK)));
  return found.then(
    () => undefined,
    () => `there is no program ${JSON.stringify(command)}`,
  );
}

/** Why nobody could use a remote server, if that shows without anyone's account. */
export async function remoteProblem(upstream: Upstream): Promise<string | undefined> {
  const { url, perUser } = upstream.settings;
  if (url === undefined) return undefined;
  try {
    if (perUser?.oauth && !perUser.oauth.authorizeUrl) await checkOAuthServer(upstream);
    else {
      const { status } = await challengeOf(upstream.settings);
      if (status >= 500) return `it answered HTTP ${status}`;
    }
    return undefined;
  } catch (error) {
    return upstream.secrets.scrub(reasonOf(error));
  }
}
