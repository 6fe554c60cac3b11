import type { McpServerSettings } from "../../config/sections/mcp-servers.ts";
import { outsideEgress } from "../../isolation/egress/egress.ts";
import type { RateLimit } from "../../model/gate.ts";
import type { Source, SourceEvents, SourceHealth } from "../../model/source.ts";
import type { Connection } from "./connection.ts";
import { definitionsOf } from "./definitions.ts";
import { reasonOf } from "./errors.ts";
import { announceHeld, healthMessageOf, holdReasons, isPinned, warningsOf } from "./held.ts";
import { ourUri } from "./names.ts";
import { Notices } from "./notices.ts";
import { type Offering, readOffering, unmatchedExclude } from "./offering.ts";
import { Pins } from "./pins.ts";
import { relayThrough } from "./relay.ts";
import { Relister, relistMs } from "./relister.ts";
import { Supervisor } from "./supervisor.ts";
import { topicOf, type Upstream, type UpstreamParts, upstreamOf } from "./upstream.ts";

/** Another MCP server's tools, resources and prompts. */
export function upstreamSource(settings: McpServerSettings, parts: UpstreamParts): UpstreamSource {
  return new UpstreamSource(upstreamOf(settings, parts));
}

export class UpstreamSource implements Source {
  readonly kind = "upstream";
  readonly name: string;
  readonly rateLimit?: RateLimit;
  readonly #upstream: Upstream;
  readonly #supervisor: Supervisor;
  readonly #notices: Notices;
  readonly #relister: Relister;
  #events?: SourceEvents;
  #stops: (() => void)[] = [];
  #offering?: Offering;
  /** The last offering as JSON, to detect changes. */
  #offered?: string;
  #warnings: readonly string[] = [];
  #healthMessage?: string;
  /** Why it serves nothing although it is connected. */
  #problem?: string;

  constructor(upstream: Upstream) {
    this.name = upstream.name;
    this.rateLimit = upstream.settings.rateLimit;
    this.#upstream = upstream;
    this.#notices = new Notices({
      listChanged: () => this.#relister.soon(),
      resourceUpdated: (uri) => this.#events?.resourceUpdated(ourUri(this.name, uri)),
    });
    this.#supervisor = new Supervisor(upstream, async (connection) => {
      await this.#notices.follow(connection);
      await this.#relister.now(connection);
    });
    this.#relister = new Relister(
      upstream,
      () => this.#supervisor.live,
      (connection) => this.#offer(connection),
    );
  }

  /** The protocol revision in use, while it is connected. */
  get protocol(): string | undefined {
    return this.#supervisor.live?.client.getNegotiatedProtocolVersion();
  }

  async start(events: SourceEvents): Promise<void> {
    if (!this.#upstream.settings.enabled) return;
    this.#events = events;
    const timer = setInterval(() => this.#relister.soon(), relistMs).unref();
    const unsubscribe = this.#upstream.store.changes.subscribe(topicOf(this.name), () => {
      this.#supervisor.wake();
      this.#relister.soon();
    });
    this.#stops = [() => clearInterval(timer), unsubscribe];
    await outsideEgress(() => this.#supervisor.start());
  }

  health(): SourceHealth {
    if (!this.#upstream.settings.enabled) return { state: "off", message: "enabled is false" };
    const health = this.#supervisor.health();
    if (health.state === "ready" && this.#problem) return { state: "failing", message: this.#problem };
    return health.state === "ready" && this.#healthMessage ? { ...health, message: this.#healthMessage } : health;
  }

  async close(): Promise<void> {
    this.#events = undefined;
    for (const stop of this.#stops) stop();
    await this.#supervisor.close();
    await this.#relister.finished();
  }

  async #offer({ client }: Connection): Promise<void> {
    const upstream = this.#upstream;
    const { settings, store, log } = upstream;
    const offering = await readOffering(client, settings);
    const pins = new Pins(store, this.name);
    const changes = await pins.review(offering, settings.pin).catch((error: unknown) => {
      if (isPinned(upstream)) throw new Error(`its pins cannot be read from the store (${reasonOf(error)})`);
      return [];
    });
    if (isPinned(upstream) && changes.length > 0) await announceHeld(upstream, pins);
    const offered = JSON.stringify([offering, changes]);
    if (offered === this.#offered) return;
    this.#offered = offered;
    this.#offering = offering;
    const { definitions, leftOut, omitted } = definitionsOf(upstream, offering, holdReasons(upstream, changes), {
      relay: relayThrough(this.#supervisor, this.name),
      watch: (uri) => this.#notices.watch(uri),
      latest: async () => {
        await this.#relister.caughtUp();
        return this.#offering;
      },
    });
    this.#problem = unmatchedExclude(offering, settings.exclude);
    if (this.#problem) this.#events?.offer([], [...omitted, ...definitions.map(({ name }) => name)]);
    else this.#events?.offer(definitions, omitted);

    const problems = [...(this.#problem ? [this.#problem] : []), ...offering.leftOut, ...leftOut];
    const warnings = warningsOf(upstream, changes, problems);
    for (const warning of warnings) if (!this.#warnings.includes(warning)) log.warn(warning);
    this.#warnings = warnings;
    this.#healthMessage = healthMessageOf(upstream, changes, problems);
  }
}
