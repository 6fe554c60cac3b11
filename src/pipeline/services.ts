import type { EgressScope } from "../isolation/egress/egress.ts";
import { messageOf } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import { didYouMean } from "../lib/suggest.ts";
import type { ServiceDefinition } from "../model/service.ts";

interface Held {
  instance: unknown;
  definition?: ServiceDefinition;
}

/** The services that tools share. */
export class ServiceContainer {
  readonly #services = new Map<string, Held>();
  readonly #base: ServiceContainer | undefined;

  /** It gives the services of `base` too, and leaves their closing to that. */
  constructor(base?: ServiceContainer) {
    this.#base = base;
  }

  has(name: string): boolean {
    return this.#find(name) !== undefined;
  }

  isRunning(definition: ServiceDefinition, name: string): boolean {
    return this.#find(name)?.definition === definition;
  }

  requireFree(name: string): void {
    if (this.has(name)) throw new Error(`The service "${name}" is defined twice.`);
  }

  /** Shares the instance that another container has made from this very definition. Returns whether there was one. */
  adopt(definition: ServiceDefinition, from: ServiceContainer): boolean {
    const held = from.#services.get(definition.name);
    if (held?.definition !== definition) return false;
    if (!this.isRunning(definition, definition.name)) this.#hold(definition.name, held);
    return true;
  }

  /** Holds something that the app made, and will close itself. */
  put(name: string, instance: unknown): void {
    this.#hold(name, { instance });
  }

  /** Runs a factory. What it makes is ours to close. */
  async start(definition: ServiceDefinition, name: string = definition.name): Promise<void> {
    if (this.isRunning(definition, name)) return;
    const held: Held = { instance: undefined, definition };
    this.#hold(name, held);
    try {
      held.instance = await definition.factory();
    } catch (cause) {
      this.#services.delete(name);
      throw new Error(`The service "${name}" failed to start: ${messageOf(cause)}`, { cause });
    }
  }

  get(name: string, scope: EgressScope): unknown {
    const held = this.#find(name);
    if (!held) throw new Error(`There is no service "${name}"${didYouMean(name, this.#names()) || "."}`);
    const hosts = held.definition?.egress;
    return hosts ? scope.service(held.instance, hosts) : held.instance;
  }

  /** Closes in the reverse of the order of starting, except those that `successor` shares. */
  async close(log: Log, successor?: ServiceContainer): Promise<void> {
    for (const [name, held] of [...this.#services].reverse()) {
      if (successor && successor.#services.get(name) === held) continue;
      const { instance, definition } = held;
      try {
        const { close } = Object(instance);
        if (definition && typeof close === "function") await close.call(instance);
      } catch (err) {
        log.warn({ err }, `The service "${name}" failed to close.`);
      }
    }
  }

  #find(name: string): Held | undefined {
    return this.#services.get(name) ?? (this.#base ? this.#base.#find(name) : undefined);
  }

  #names(): string[] {
    return [...(this.#base ? this.#base.#names() : []), ...this.#services.keys()];
  }

  #hold(name: string, held: Held): void {
    this.requireFree(name);
    this.#services.set(name, held);
  }
}
