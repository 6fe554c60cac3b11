import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { readDotenv } from "../../config/dotenv.ts";
import { type Config, envFileIn } from "../../config/load.ts";
import { middlewareEntry } from "../../config/sections/code.ts";
import { secretsInVariable } from "../../config/variables.ts";
import { EnvScope, inEnvScope } from "../../lib/env-scope.ts";
import { fileVersion } from "../../lib/file-version.ts";
import type { Log } from "../../lib/log.ts";
import type { Secrets } from "../../lib/secrets.ts";
import type { LoadedModules } from "./load.ts";
import type { Loader } from "./loader.ts";

type Dotenv = Readonly<Record<string, string>>;

/** One loading of the modules that a config names. */
export interface Code extends LoadedModules {
  /** The `.env`, as they see it. */
  readonly env?: EnvScope;
  readonly loader?: Loader;
}

export interface CodeParts {
  readonly log: Log;
  readonly secrets: Secrets;
  /** The package's own exports, for a module whose project has not installed it. */
  readonly library: object;
}

export const noCode: Code = { modules: [], middleware: [] };

/** The `.env` under which the process's own module cache was filled. A gateway with another one loads copies. */
let sharedUnder: Dotenv | undefined;

/** Loads a project's modules. If it watches, it loads them anew once they have changed; if not, it loads each once. */
export class ProjectCode {
  /** Every path that a module has named for import, whether or not it then loaded. */
  readonly importPaths = new Set<string>();
  readonly #parts: CodeParts;
  readonly #watches: boolean;
  /** What was last asked for, and the loader that was last used. Either may have failed. */
  #wanted?: Config["settings"];
  #lastLoader?: Loader;

  constructor(parts: CodeParts, watches: boolean) {
    this.#parts = parts;
    this.#watches = watches;
  }

  /** Gives the code for a config, using `before` again where it can. Nothing in force is changed but unread variables. */
  async load(config: Config, before: Code): Promise<Code> {
    const { settings, folder } = config;
    this.#wanted = settings;
    if (settings.tools.length + settings.middleware.length === 0)
      return this.#watches ? noCode : { ...before, ...noCode };
    const { paths, words } = (await import("./imports.ts")).scanImports(await entryFiles(settings), settings.tools);
    for (const path of paths) this.importPaths.add(path);
    for (const [index, { file }] of settings.middleware.map(middlewareEntry).entries()) {
      if (!existsSync(file)) throw new Error(`${config.locate(["middleware", index])}: there is no file ${file}.`);
    }
    const dotenv = await dotenvOf(config);
    const kept = this.#watches && (await this.isOutdated(config, before)) ? noCode : before;
    const loader = kept.loader ?? (await this.#newLoader(dotenv));
    const env = kept.env ?? new EnvScope((name, value) => this.#keepSecret(name, value));
    this.#lastLoader = loader;
    this.#warnOfVariables(before, dotenv);
    env.update(dotenv);
    const { loadModules } = await import("./load.ts");
    const loaded = await inEnvScope(env, () => loadModules(settings, folder, loader, this.#parts.library)).finally(() =>
      this.#keepRealSecrets((name) => words.has(name) || Object.hasOwn(dotenv, name)),
    );
    // Only a module's first loading shows what it imports.
    const modules = loaded.modules.map((module) => {
      const { imported } = kept.modules.find(({ file }) => file === module.file) ?? module;
      return { ...module, imported };
    });
    return { modules, middleware: loaded.middleware, env, loader };
  }

  /** Whether the `.env`, or under watch a file or the list of them, is no longer what `code` was loaded from. */
  async isOutdated(config: Config, { modules, env, loader }: Code): Promise<boolean> {
    if (env && !isDeepStrictEqual(env.values, { ...(await dotenvOf(config)) })) return true;
    if (!this.#watches) return false;
    const files = modules.map(({ file }) => file);
    return changedFile(loader) !== undefined || !isDeepStrictEqual(files, await entryFiles(config.settings));
  }

  /** The files whose change may alter the code in force, or mend the last attempt to replace it. */
  async followed({ loader }: Code): Promise<string[]> {
    const entries = this.#wanted ? await entryFiles(this.#wanted) : [];
    return [entries, [loader, this.#lastLoader].map((one) => [...(one?.files() ?? []), ...(one?.awaited ?? [])])].flat(
      2,
    );
  }

  /** Throws if the code may be a mix of two saves, or half of one. */
  requireUnchanged({ loader }: Code): void {
    const file = this.#watches && changedFile(loader);
    if (file) throw new Error(`${file} changed while it was being loaded.`);
  }

  async #newLoader(dotenv: Dotenv): Promise<Loader> {
    if (!this.#watches) sharedUnder ??= dotenv;
    if (!this.#watches && isDeepStrictEqual(sharedUnder, dotenv)) return (await import("./loader.ts")).sharedLoader();
    return new (await import("./fresh-loader.ts")).FreshLoader();
  }

  #keepSecret(name: string, value: string): void {
    for (const secret of secretsInVariable(name, value)) this.#parts.secrets.add(secret);
  }

  /** A read of the real environment cannot be seen. Containers give secrets there, and a module may copy a file into it. */
  #keepRealSecrets(isUsed: (name: string) => boolean): void {
    for (const [name, value = ""] of Object.entries(process.env)) if (isUsed(name)) this.#keepSecret(name, value);
  }

  #warnOfVariables({ env }: Code, dotenv: Dotenv): void {
    const { log } = this.#parts;
    for (const name of env?.namesRead ?? []) {
      if (dotenv[name] === env?.values[name]) continue;
      if (!this.#watches) log.warn(`Modules have read ${name} from .env, and keep its old value until the next start.`);
      else if (!(name in dotenv)) log.warn(`${name} is gone from .env, and modules were reading it.`);
    }
  }
}

async function dotenvOf({ file, folder }: Config): Promise<Dotenv> {
  return file ? readDotenv(envFileIn(folder)) : {};
}

function changedFile(loader: Loader | undefined): string | undefined {
  return [...(loader?.versions ?? [])].find(([file, version]) => fileVersion(file) !== version)?.[0];
}

/** An entry of `tools:` that names nothing stands for itself, so that it is followed until it does. */
async function entryFiles({ tools, middleware }: Config["settings"]): Promise<string[]> {
  const { moduleFiles } = await import("./files.ts");
  const found = await Promise.all(tools.map((entry) => moduleFiles(entry).catch(() => entry)));
  return [...new Set([...found.flat(), ...middleware.map((entry) => middlewareEntry(entry).file)])];
}
