import { LoginNeeded } from "../../credentials/provider.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { SourceHealth } from "../../model/source.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { Backoff } from "./backoff.ts";
import type { Connection } from "./connection.ts";
import { Connector } from "./connector.ts";
import { failureOf, reasonOf, Unreachable } from "./errors.ts";
import type { Relayed } from "./relay.ts";
import type { Upstream } from "./upstream.ts";

/** A connection that lasts this long, or serves a call, resets the back-off. */
const steadyMs = 10_000;
/** A call waits for a restart that is due this soon, and for at most half of its own deadline. */
const soonMs = 1000;
const maxWaitMs = 15_000;

/** Keeps one connection to a server open, opening it again with back-off, and sends calls through it. */
export class Supervisor {
  readonly #upstream: Upstream;
  readonly #connector: Connector;
  readonly #prepare: (connection: Connection) => Promise<void>;
  readonly #backoff = new Backoff();
  readonly #stop = new AbortController();
  readonly #closing = new Set<Promise<void>>();
  /** Called when an attempt to connect succeeds or fails. */
  readonly #waiting = new Set<() => void>();
  #running?: Promise<void>;
  #connection?: Connection;
  #isReady = false;
  #error?: Error;
  /** What the program had written when it last failed. Each new attempt starts with an empty tail. */
  #stderr?: string;

  /** `prepare` runs on each new connection. If it throws, the attempt has failed. */
  constructor(upstream: Upstream, prepare: (connection: Connection) => Promise<void>) {
    this.#upstream = upstream;
    this.#connector = new Connector(upstream);
    this.#prepare = prepare;
  }

  /** Resolves after the first attempt. */
  start(): Promise<void> {
    const attempted = new Promise<void>((resolve) => this.#waiting.add(resolve));
    this.#running = this.#run();
    return attempted;
  }

  get live(): Connection | undefined {
    return this.#isReady && this.#connection?.isOpen ? this.#connection : undefined;
  }

  health(): SourceHealth {
    if (this.live) return { state: "ready", stderr: this.#stderr };
    const stderr = this.#stderr ?? this.#connector.tail.text;
    if (!this.#error) return { state: "starting", stderr };
    return { state: "failing", message: this.#upstream.secrets.scrub(this.#error.message), stderr };
  }

  /** Picks up a login that another process stored, and retries at once. */
  wake(): void {
    this.#connector.credentials.reload?.();
    this.#backoff.shortenTo(0);
  }

  /** Sends a request, and retries once if it certainly never ran. Throws only `ToolError`s. */
  async send(request: Relayed, ctx: CallContext, isRepeat: boolean = false): Promise<JsonObject> {
    const { tool } = ctx.running.invocation;
    let connection = this.live;
    try {
      connection ??= await this.#next(tool.timeoutSeconds * 500);
      const result = await connection.send(request, ctx);
      this.#backoff.reset();
      return result;
    } catch (error) {
      if (error instanceof Unreachable && connection && !isRepeat) return this.send(request, ctx, true);
      throw failureOf(error, this.#upstream.name, tool.writes);
    }
  }

  async close(): Promise<void> {
    this.#stop.abort();
    this.#backoff.shortenTo(0);
    if (this.#connection) this.#retire(this.#connection);
    await this.#running;
    await Promise.all(this.#closing);
    this.#wakeWaiting();
  }

  async #run(): Promise<void> {
    const { name, log } = this.#upstream;
    const { signal } = this.#stop;
    while (!signal.aborted) {
      const failure = await this.#serve().catch((error: unknown) =>
        error instanceof LoginNeeded ? error : new Unreachable(this.#connection?.exitReason ?? reasonOf(error)),
      );
      const hadStarted = this.#isReady;
      if (this.#connection) this.#retire(this.#connection);
      if (signal.aborted) return;
      this.#stderr = this.#connector.tail.text;
      // A server that keeps failing in the same way is reported once.
      if (hadStarted || failure.message !== this.#error?.message) {
        const what = hadStarted ? "was lost" : "gives no tools";
        log.warn({ stderr: this.#stderr }, `${name} ${what}: ${failure.message}. It will be tried again.`);
      }
      this.#error = failure;
      if (!hadStarted) this.#wakeWaiting();
      // Two copies of a program may fight over its files or ports.
      if (this.#upstream.settings.command) await Promise.all(this.#closing);
      if (!signal.aborted) await this.#backoff.pause();
    }
  }

  /** Opens a connection, and resolves to the reason why it ended. */
  async #serve(): Promise<Error> {
    const connection = await this.#connector.open(this.#stop.signal);
    this.#connection = connection;
    this.#stop.signal.throwIfAborted();
    await this.#prepare(connection);
    if (this.#error) this.#upstream.log.info(`${this.#upstream.name} is connected.`);
    this.#isReady = true;
    this.#wakeWaiting();
    const since = performance.now();
    const reason = await connection.ended;
    if (performance.now() - since > steadyMs) this.#backoff.reset();
    return new Unreachable(reason);
  }

  #retire(connection: Connection): void {
    this.#connection = undefined;
    this.#isReady = false;
    const closed = connection.close().finally(() => this.#closing.delete(closed));
    this.#closing.add(closed);
  }

  /** Waits for a connection, if an attempt is under way or due soon. */
  async #next(timeoutMs: number): Promise<Connection> {
    // Trying a remote server costs little, so a call cuts a long pause short.
    if (this.#upstream.settings.url) this.#backoff.shortenTo(soonMs);
    if (!this.#stop.signal.aborted && this.#backoff.remainingMs <= soonMs) {
      await new Promise<void>((resolve) => {
        const done = (): void => {
          clearTimeout(timer);
          this.#waiting.delete(done);
          resolve();
        };
        const timer = setTimeout(done, Math.min(timeoutMs, maxWaitMs));
        this.#waiting.add(done);
      });
    }
    if (this.live) return this.live;
    throw (!this.#stop.signal.aborted && this.#error) || new Unreachable("it is not running");
  }

  #wakeWaiting(): void {
    for (const wake of this.#waiting) wake();
    this.#waiting.clear();
  }
}
