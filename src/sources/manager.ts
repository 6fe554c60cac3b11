import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../config/load.ts";
import { outsideEgress } from "../isolation/egress/egress.ts";
import { messageOf } from "../lib/errors.ts";
import type { Definition, Origin, Source, SourceHealth } from "../model/source.ts";
import type { Registry } from "../registry/registry.ts";
import type { SourceHost, SourceSpec } from "./type.ts";
import { sourcesIn, sourceTypes } from "./types.ts";

export interface SourceStatus extends SourceHealth, Pick<Origin, "kind" | "name"> {
  tools: number;
}

interface Running {
  readonly spec: SourceSpec & Origin;
  source?: Source;
  definitions: readonly Definition[];
  error?: string;
  started?: Promise<void>;
}

/** Clients want their first list within five seconds. Tools that come later are announced. */
const remoteStartMs = 3500;

/** Starts, replaces and stops sources, and passes what they offer to the registry. */
export class SourceManager {
  readonly #host: SourceHost;
  readonly #registry: Registry;
  readonly #settled: () => Promise<void>;
  readonly #closing = new Set<Promise<void>>();
  readonly #retiring = new Set<Running>();
  #configured: Running[] = [];
  #added: Running[] = [];

  /** `settled` resolves when the calls that are in flight have ended. */
  constructor(host: SourceHost, registry: Registry, settled: () => Promise<void>) {
    this.#host = host;
    this.#registry = registry;
    this.#settled = settled;
  }

  /** Runs the sources of a config in place of the last one's. Resolves when they have started, or remote ones have had a while to. */
  async apply(config: Config): Promise<void> {
    const before = this.#configured;
    this.#configured = specsOf(config).map(
      (spec) => before.find((old) => isUnchanged(old.spec, spec)) ?? { spec, definitions: [] },
    );
    for (const running of this.#configured) running.started ??= outsideEgress(() => this.#start(running));
    // A replaced source serves until its successor offers, so that no call meets a gap.
    for (const old of before.filter((running) => !this.#configured.includes(running))) {
      const successor = this.#configured.find(({ spec }) => isSame(spec, old.spec));
      this.#retiring.add(old);
      this.#registry.retire(old.spec);
      void Promise.resolve(successor?.started).then(() => this.#retiring.delete(old) && this.#stop(old));
    }
    const timer = new AbortController();
    const waited = sleep(remoteStartMs, undefined, { signal: timer.signal }).catch(() => undefined);
    await Promise.all(
      this.#configured.map(({ spec, started }) => (spec.isRemote ? Promise.race([started, waited]) : started)),
    );
    timer.abort();
  }

  /** Adds a source that no config names, such as an app's routes. */
  add(source: Source): Promise<void> {
    const spec = { kind: source.kind, name: source.name, settings: null, create: async () => source };
    const running: Running = { spec, definitions: [] };
    this.#added.push(running);
    running.started = this.#start(running);
    return running.started;
  }

  /** Resolves when every source, or the named ones, have had their first attempt, however long that takes. */
  async started(only?: (name: string) => boolean): Promise<void> {
    await Promise.all(this.#all.filter(({ spec }) => only?.(spec.name) ?? true).map(({ started }) => started));
  }

  statuses(): SourceStatus[] {
    const { outages } = this.#registry.catalogue;
    return this.#all.map(({ spec: { kind, name }, source, definitions, error = outages.get(name) }) => ({
      kind,
      name,
      tools: error
        ? 0
        : definitions.filter((each) => "run" in each && !each.traits?.holdReason && !each.traits?.standsFor).length,
      ...(error ? { state: "failing", message: error } : (source?.health() ?? { state: "starting" })),
    }));
  }

  /** The names of the running sources that a config would replace or remove. */
  changedBy(config: Config): string[] {
    const specs = specsOf(config);
    return this.#configured.flatMap(({ spec }) => (specs.some((next) => isUnchanged(spec, next)) ? [] : spec.name));
  }

  async close(): Promise<void> {
    const all = [...this.#all, ...this.#retiring];
    this.#retiring.clear();
    this.#configured = [];
    this.#added = [];
    for (const running of all) this.#stop(running);
    await Promise.all(this.#closing);
  }

  get #all(): Running[] {
    return [...this.#configured, ...this.#added];
  }

  async #start(running: Running): Promise<void> {
    const isWanted = (): boolean => this.#all.includes(running);
    try {
      const source = await running.spec.create(this.#host);
      if (!isWanted()) return;
      running.source = source;
      await source.start({
        offer: (definitions, omitted) => {
          if (!isWanted()) return;
          running.definitions = definitions;
          this.#registry.offer(source, definitions, this.#all.indexOf(running), omitted);
        },
        resourceUpdated: (uri, personId) => this.#registry.announce({ type: "resourceUpdated", uri, personId }),
        listChanged: (personId) => this.#registry.announce({ type: "listChanged", personId }),
      });
    } catch (error) {
      running.error = messageOf(error);
      this.#host.log.error(`${running.spec.name} gives no tools: ${running.error}`);
    }
  }

  #stop({ spec, source }: Running): void {
    if (!source) return;
    this.#registry.withdraw(source);
    const closed = this.#settled()
      .then(() => source.close())
      .catch((err: unknown) => this.#host.log.warn({ err }, `${spec.name} failed to close.`))
      .finally(() => this.#closing.delete(closed));
    this.#closing.add(closed);
  }
}

function isSame(a: Origin, b: Origin): boolean {
  return a.kind === b.kind && a.name === b.name;
}

function isUnchanged(a: Running["spec"], b: Running["spec"]): boolean {
  return isSame(a, b) && JSON.stringify(a.settings) === JSON.stringify(b.settings);
}

/** An entry that an unset variable turns off is a source too, so that its status says why. */
function specsOf({ settings, off }: Config): Running["spec"][] {
  const disabled = off.flatMap(({ section, name = section, message }) => {
    const kind = sourceTypes.find((type) => type.section === section)?.kind;
    if (!kind) return [];
    const idle = async (): Promise<void> => undefined;
    const source: Source = { kind, name, start: idle, close: idle, health: () => ({ state: "off", message }) };
    return { kind, name, settings: message, create: async () => source };
  });
  return [...sourcesIn(settings), ...disabled];
}
