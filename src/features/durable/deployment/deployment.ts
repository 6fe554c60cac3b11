import { existsSync, realpathSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { inspect } from "node:util";
import { canonicalJson } from "../../../lib/json.ts";
import type { Tool } from "../../../model/tool.ts";
import { sourceTypes } from "../../../sources/types.ts";
import type { Host } from "../../feature.ts";
import { type CodeSummary, sourceOf, summarize } from "./code.ts";
import { holdServerLease, liveServers, type ServerLease } from "./servers.ts";

/** Keyed hashes, by a label that people can read. */
type Facts = Record<string, string>;

/** What decides the systems that a call reaches, beyond its tool's definition. It is stored with a request or a run. */
export interface DeploymentRecord {
  /** The server that accepted the call. No other runs it while that one is alive. */
  server?: string;
  /** The machine and the config's path. */
  installation: string;
  /** These must be the same, and so must the set of them. */
  environment: Facts;
  /** These must be the same where both have them, since adding or removing a source redirects no call. */
  targets: Facts;
  /** These may differ within one installation, where a change counts as an edit. */
  revision: Facts;
  /** The URLs in the code. An edit must keep each of them. */
  urls: string[];
  /** How many stages of middleware it passed. A program that has just started may not have added them yet. */
  middleware: number;
}

type DeploymentParts = Pick<Host, "config" | "registration" | "pipeline" | "registry" | "store" | "log">;

/** Libraries read these by themselves, so the code need not name them. */
const implicitVariable =
  /^(NODE_ENV|PG(HOST|PORT|DATABASE|USER|SERVICE)|AWS_(PROFILE|REGION)|KUBECONFIG|DOCKER_HOST)$|^AWS_ENDPOINT_URL|(DATABASE_URL|POSTGRES_URL|_BASE_URL|_DSN)$/;
/** These differ between replicas, or between two shells. */
const processVariable = /^(HOSTNAME|PORT|PATH|PWD|HOME|USER|TERM|LANG|DEBUG|NODE_APP_INSTANCE)$/;

/** Tells this deployment's requests and runs from those of another that has the same name and store. */
export class Deployment {
  readonly #parts: DeploymentParts;
  /** A snapshot from start-up, since variables and files may change after the code has loaded. */
  #variables = { ...process.env };
  #modules: { files: string; loader?: object; code: CodeSummary } = { files: "", code: summarize("") };
  #program?: CodeSummary;
  readonly #services: CodeSummary;
  readonly #realPaths = new Map<string, string>();
  #lease?: ServerLease;

  constructor(parts: DeploymentParts) {
    this.#parts = parts;
    const { services, tools } = parts.registration.given;
    this.#services = { ...summarize(inspect(services) + inspect(tools)), hash: "", words: new Set() };
  }

  /** Reads the code that has just been loaded. */
  refresh(): void {
    const { modules, loader } = this.#parts.registration.code;
    const files = modules.flatMap(({ file, imported }) => [file, ...imported]);
    if (files.join() !== this.#modules.files || loader !== this.#modules.loader) {
      this.#modules = { files: files.join(), loader, code: summarize(sourceOf(files)) };
      // A module may have loaded a `.env` of its own.
      this.#variables = { ...process.env };
    }
    if (this.#parts.registry.catalogue.tools.some((tool) => this.#isFromProgram(tool))) this.#programCode();
  }

  /** Registers this process as a server. Only it then runs the requests and runs that it accepts. */
  serve(): void {
    this.#lease = holdServerLease(this.#parts.store, this.#parts.log);
  }

  async stop(): Promise<void> {
    await this.#lease?.release();
  }

  /** What to store with a call to a tool. The agent's tool stands for all of them. */
  describe(tool: Tool): DeploymentRecord {
    const { config, registry, store } = this.#parts;
    const { file, folder, settings } = config;
    // The file's own link is not followed: Kubernetes points it at a new folder in each pod.
    const configPath = file ? join(this.#realPath(dirname(file)), basename(file)) : this.#realPath(folder);
    const digest = (value: unknown): string => store.cipher.digest(canonicalJson([value])).slice(0, 16);
    const record: DeploymentRecord = {
      server: this.#lease?.id,
      installation: digest([hostname(), configPath]),
      environment: {},
      targets: {},
      revision: {},
      urls: [],
      middleware: this.#parts.pipeline.middlewareCount,
    };
    const isAgent = tool.traits.role === "agent";
    const reachesAll = isAgent || isHandWritten(tool);
    const systems = sourceTypes.flatMap((type) => type.systems?.(settings) ?? []);
    for (const { name, target, credentials, folder: cwd } of systems) {
      if (reachesAll) record.targets[`the address of ${name}`] = digest(target);
      else if (name !== tool.origin.name) continue;
      record.revision[`the credentials of ${name}`] = digest(credentials);
      if (cwd) record.targets[`the folder of ${name}`] = digest(this.#realPath(resolve(folder, cwd)));
    }
    const handWritten = (isAgent ? registry.catalogue.tools : [tool]).filter(isHandWritten);
    if (handWritten.length === 0) return record;

    const handlerText = handWritten.map(({ definition }) => String(definition.run)).join("\n");
    // The loader writes `import.meta.url` into a handler's text, as a path that may go through a link.
    const handlers = summarize(handlerText.replace(/"file:\/\/[^"]*"/g, ""));
    const code = [this.#modules.code, this.#services, handlers];
    record.environment["the config's path"] = digest(configPath);
    if (handWritten.some((each) => this.#isFromProgram(each))) {
      code.push(this.#programCode());
      // Replicas on one machine differ in a port's number.
      const words = process.argv.slice(1).filter((word) => !/^(--port=)?\d+$/.test(word));
      record.environment["the program's command line"] = digest(words);
    }
    for (const [name, value] of Object.entries({ ...this.#parts.registration.code.env?.values, ...this.#variables })) {
      const isRead = implicitVariable.test(name) || code.some(({ words }) => words.has(name));
      if (isRead && !processVariable.test(name)) record.environment[`the variable ${name}`] = digest(value);
    }
    record.revision["the tools' code"] = digest(code.map(({ hash }) => hash));
    record.urls = code.flatMap(({ urls }) => urls.map(digest));
    return record;
  }

  /** Returns how this deployment differs from the one that accepted a call, or `undefined` if it may run it. */
  differenceFrom(stored: DeploymentRecord | undefined, tool: Tool): string | undefined {
    if (!stored) return undefined;
    const own = this.describe(tool);
    const changed = (kind: "targets" | "revision"): string[] =>
      Object.keys(own[kind]).filter((name) => name in stored[kind] && stored[kind][name] !== own[kind][name]);
    const differences = [
      ...Object.keys({ ...stored.environment, ...own.environment }).filter(
        (name) => stored.environment[name] !== own.environment[name],
      ),
      ...changed("targets"),
      ...(stored.installation === own.installation ? [] : changed("revision")),
      ...(stored.urls.every((url) => own.urls.includes(url)) ? [] : ["a URL in the tools' code"]),
      ...(own.middleware >= stored.middleware ? [] : ["having less middleware"]),
    ];
    if (differences.length === 0) return undefined;
    if (stored.server && stored.server === own.server)
      return `The server has been reloaded since it took this, and may reach another system: it differs in ${differences.join(", ")}.`;
    return `The server that took it is gone, and one that is running may reach another system: it differs in ${differences.join(", ")}.`;
  }

  /** Whether another live server accepted the call. That server is sure to reach the right systems. */
  async isKeptByAnother(stored: DeploymentRecord | undefined): Promise<boolean> {
    if (!stored?.server || stored.server === this.#lease?.id) return false;
    return (await liveServers(this.#parts.store)).includes(stored.server);
  }

  /** Whether the main script has a part in a tool. A module's tools have its path as their origin, but may use the script's services. */
  #isFromProgram(tool: Tool): boolean {
    return (
      isHandWritten(tool) &&
      (this.#parts.registration.given.services !== undefined || !/\.[cm]?[jt]sx?$/.test(tool.origin.name))
    );
  }

  /** Resolved once, since a deploy may repoint a link while this process runs. */
  #realPath(path: string): string {
    const real = this.#realPaths.get(path) ?? (existsSync(path) ? realpathSync(path) : path);
    this.#realPaths.set(path, real);
    return real;
  }

  #programCode(): CodeSummary {
    const main = process.argv.slice(1, 2).filter((path) => !path.includes("node_modules"));
    this.#program ??= summarize(sourceOf(main));
    return this.#program;
  }
}

function isHandWritten({ origin }: Tool): boolean {
  return origin.kind === "code" || origin.kind === "routes";
}
