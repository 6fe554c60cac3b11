import type { Hono } from "hono";
import type { Authenticator } from "../identity/authenticator.ts";
import type { Directory } from "../identity/directory.ts";
import type { People } from "../identity/people.ts";
import type { Tokens } from "../identity/tokens.ts";
import type { Shutdown } from "../lib/shutdown.ts";
import type { MaybePromise } from "../model/definition.ts";
import type { Pending } from "../pipeline/pending.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { FeatureStages } from "../pipeline/stages.ts";
import type { Registry } from "../registry/registry.ts";
import type { SourceManager } from "../sources/manager.ts";
import type { Registration } from "../sources/modules/registration.ts";
import type { SourceHost } from "../sources/type.ts";
import type { AdminEnv } from "./routes.ts";

/** What the gateway gives features, operations and servers. Pass on only the members that a class needs. */
export interface Host extends SourceHost {
  readonly registry: Registry;
  readonly pipeline: Pipeline;
  readonly sources: SourceManager;
  readonly registration: Registration;
  readonly tokens: Tokens;
  readonly people: People;
  readonly directory: Directory;
  readonly authenticator: Authenticator;
  readonly features: Features;
  readonly shutdown: Shutdown;
  /** Set while the gateway follows a config file. */
  configWatch?: ConfigWatch;
}

export interface ConfigWatch {
  /** Why the file, as it was last read, is not in force. */
  problem?: string;
  /** Reads the file now and puts it in force, or logs why not. It never rejects. */
  reload(): Promise<void>;
}

/** A part of the gateway that brings its own stages, tools, routes and jobs. Every member is optional. */
export interface Feature {
  readonly stages?: FeatureStages;
  /** Its work that outlives a call, which MCP clients can follow as tasks. */
  readonly pending?: Pending;
  /** Its part of the admin API, under `/api` and behind an operator's sign-in. It is loaded with the first request. */
  adminRoutes?(): Promise<Hono<AdminEnv>>;
  /** Its routes that need no sign-in, or that check their own. */
  publicRoutes?(): Promise<Hono<AdminEnv>>;
  /** Puts the config in force, at the start and after each change. */
  apply?(): unknown;
  /** Starts its background jobs. A short command never calls this. */
  serve?(): void;
  /** Deletes what it stored before a time, which follows from `audit.retention_days`. */
  prune?(before: number): Promise<void>;
  /** At shutdown, before calls drain: begins no new work. */
  stop?(): unknown;
  /** After they have drained, and while the store is still open. */
  close?(): unknown;
}

/** Starts a feature, and registers its tools. `gateway/features.ts` lists these. */
export type StartFeature<Started extends Feature = Feature> = (host: Host) => MaybePromise<Started>;

/** The features of one gateway, in the order in which they were started. */
export class Features {
  readonly #started = new Map<StartFeature, Feature>();

  get all(): Feature[] {
    return [...this.#started.values()];
  }

  /** The feature that `start` made. While features are starting, only an earlier one can be had. */
  get<Started extends Feature>(start: StartFeature<Started>): Started {
    const feature = this.#started.get(start);
    if (!feature) throw new Error(`The feature ${start.name} has not been started.`);
    return feature as Started;
  }

  async start(start: StartFeature, host: Host): Promise<void> {
    const feature = await start(host);
    this.#started.set(start, feature);
    host.shutdown.beforeDrain(() => feature.stop?.());
    host.shutdown.afterDrain(() => feature.close?.());
  }
}
