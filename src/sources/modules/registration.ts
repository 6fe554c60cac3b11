import type { Config } from "../../config/load.ts";
import { outsideEgress } from "../../isolation/egress/egress.ts";
import { currentEnvScope, type EnvScope, inEnvScope } from "../../lib/env-scope.ts";
import { isService, type ServiceDefinition } from "../../model/service.ts";
import type { Definition } from "../../model/source.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { ServiceContainer } from "../../pipeline/services.ts";
import type { Middleware } from "../../pipeline/stages/middleware.ts";
import type { Registry } from "../../registry/registry.ts";
import { definitionsIn } from "./exports.ts";
import { type Code, type CodeParts, noCode, ProjectCode } from "./project-code.ts";

/** What a program gives in code. */
export interface CodeDefinitions {
  readonly tools?: readonly unknown[];
  readonly services?: object;
  readonly watch?: boolean;
}

export interface RegistrationParts extends CodeParts {
  readonly registry: Registry;
  readonly pipeline: Pipeline;
  /** Holds the services that are given in code. */
  readonly services: ServiceContainer;
}

/** Takes in what users wrote: definitions, services and middleware, from code and from modules. */
export class Registration {
  readonly given: CodeDefinitions;
  readonly #parts: RegistrationParts;
  readonly #project: ProjectCode;
  readonly #closing = new Set<Promise<void>>();
  #code: Code = noCode;
  /** Those of the modules in force, on top of those given in code. */
  #services: ServiceContainer;

  constructor(given: CodeDefinitions, parts: RegistrationParts) {
    this.given = given;
    this.#parts = parts;
    this.#project = new ProjectCode(parts, given.watch === true);
    this.#services = new ServiceContainer(parts.services);
  }

  /** The modules in force. A new `loader` means that their files were read anew. */
  get code(): Code {
    return this.#code;
  }

  /** The files that were loaded as tool modules or middleware, and those that they have imported or could. */
  get files(): string[] {
    const { modules, loader } = this.#code;
    const all = [...modules.flatMap(({ file, imported }) => [file, ...imported]), ...(loader?.versions?.keys() ?? [])];
    return [...new Set([...all, ...this.#project.importPaths])];
  }

  hasService(name: string): boolean {
    return this.#services.has(name);
  }

  isOutdated(config: Config): Promise<boolean> {
    return this.#project.isOutdated(config, this.#code);
  }

  followedFiles(): Promise<string[]> {
    return this.#project.followed(this.#code);
  }

  async addGiven(): Promise<void> {
    const { services = {}, tools = [] } = this.given;
    for (const [name, given] of Object.entries(services)) {
      if (isService(given)) await this.#startGiven(given, name);
      else this.#parts.services.put(name, given);
    }
    await this.add(
      [tools].flat().filter((entry) => typeof entry !== "string"),
      "the tools option",
    );
  }

  /** Tools are registered, or refused with a throw, at once. The promise is for the services' factories. */
  add(values: readonly unknown[], from: string): Promise<void> {
    const definitions = values.flatMap((value) => {
      const found = definitionsIn(value);
      if (found.length > 0 || Array.isArray(value)) return found;
      throw new TypeError(
        `${from} takes what tool(), resource(), prompt() and service() give, or an instance with @mcpTool methods.`,
      );
    });
    for (const definition of definitions) if (!isService(definition)) this.#parts.registry.add(definition, from);
    return definitions
      .filter(isService)
      .reduce((before, service) => before.then(() => this.#startGiven(service)), Promise.resolve());
  }

  /**
   * Loads the modules that a config names, and starts their services. Gives the step that puts them in place of the last
   * config's, all or nothing: it is undone if its `check` throws. Replaced services close when the calls in flight have ended.
   */
  async prepareModules(config: Config): Promise<(check: () => void) => void> {
    const [before, servicesBefore] = [this.#code, this.#services];
    const code = await this.#project.load(config, before);
    const definitions = code.modules.flatMap((module) => module.definitions);
    if (config.settings.tools.length > 0 && code.modules.length > 0 && definitions.length === 0) {
      this.#parts.log.warn("The modules under tools: export no tool, resource, prompt or service.");
    }
    const services = new ServiceContainer(this.#parts.services);
    const discard = (): Promise<void> => this.#retire(services, servicesBefore, Promise.resolve());
    try {
      for (const service of definitions.filter(isService)) {
        // The `services` option wins, as other options do, so that a test can put a fake in a service's place.
        if (Object.hasOwn(this.given.services ?? {}, service.name) || services.adopt(service, servicesBefore)) continue;
        await outsideEgress(() => inEnvScope(code.env, () => services.start(service)));
      }
    } catch (error) {
      await discard();
      throw error;
    }
    return (check) => {
      try {
        this.#project.requireUnchanged(code);
        if (this.#code !== before) throw new Error("Newer modules are in force already.");
      } catch (error) {
        void discard();
        throw error;
      }
      try {
        this.#swap(before, code);
        check();
      } catch (error) {
        this.#swap(code, before);
        void discard();
        throw error;
      }
      [this.#code, this.#services] = [code, services];
      const { pipeline } = this.#parts;
      pipeline.setModules(
        services,
        code.middleware.map((handle) => scoped(handle, code.env)),
      );
      void this.#retire(servicesBefore, services, pipeline.settled());
    };
  }

  /** Closes every service that is ours to close. */
  async close(): Promise<void> {
    await Promise.all(this.#closing);
    for (const services of [this.#services, this.#parts.services]) await services.close(this.#parts.log);
  }

  #swap(from: Code, to: Code): void {
    const { registry } = this.#parts;
    const kept = new Set(to.env === from.env ? served(to).map(([definition]) => definition) : []);
    for (const [gone] of served(from)) if (!kept.has(gone)) registry.remove(gone);
    for (const [definition, label] of served(to)) registry.add(definition, label, to.env);
  }

  #retire(services: ServiceContainer, successor: ServiceContainer, unused: Promise<void>): Promise<void> {
    const closed = unused.then(() => services.close(this.#parts.log, successor));
    this.#closing.add(closed);
    return closed.finally(() => this.#closing.delete(closed));
  }

  async #startGiven(service: ServiceDefinition, name: string = service.name): Promise<void> {
    if (this.#services.isRunning(service, name)) return;
    this.#services.requireFree(name);
    await outsideEgress(() => this.#parts.services.start(service, name));
  }
}

function served({ modules }: Code): [Definition, label: string][] {
  return modules.flatMap(({ definitions, label }) =>
    definitions.flatMap((definition) => (isService(definition) ? [] : [[definition, label] as [Definition, string]])),
  );
}

/** Middleware sees the `.env`. The stages below it must not, since they may start a server. */
function scoped(handle: Middleware, env: EnvScope | undefined): Middleware {
  return (call, next) => {
    const outer = currentEnvScope();
    return inEnvScope(env, () => handle(call, () => inEnvScope(outer, next)));
  };
}
