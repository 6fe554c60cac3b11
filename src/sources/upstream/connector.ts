import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SdkHttpError, type VersionNegotiationOptions } from "@modelcontextprotocol/client";
import type { TransportName } from "../../config/sections/mcp-servers.ts";
import { serverCredentials } from "../../credentials/mcp-server.ts";
import { LoginNeeded } from "../../credentials/provider.ts";
import { OutputTail } from "../../isolation/launcher/output-tail.ts";
import { isToolError, ToolError } from "../../model/errors.ts";
import { Connection } from "./connection.ts";
import { causeOfKind, isRefusal, Unreachable } from "./errors.ts";
import { LegacyMemo } from "./legacy-memo.ts";
import { remoteTransport, type ServerCredentials } from "./remote.ts";
import { StdioTransport } from "./stdio/transport.ts";
import type { Upstream } from "./upstream.ts";

const legacy: VersionNegotiationOptions = { mode: "legacy" };
const modern: VersionNegotiationOptions = { mode: { pin: "2026-07-28" } };

/** Short, so that a server that ignores the probe still makes a client's first tool list. */
const probeMs = 2500;
/** A package runner may be downloading, and killing it then can spoil its cache. */
const runnerProbeMs = 30_000;

/** Opens connections to one server, finding its transport and protocol era. */
export class Connector {
  /** The end of the last program's stderr. */
  tail: OutputTail;
  readonly credentials: ServerCredentials;
  readonly #upstream: Upstream;
  readonly #memo: LegacyMemo;

  constructor(upstream: Upstream, credentials: ServerCredentials = serverCredentials(upstream)) {
    this.#upstream = upstream;
    this.#memo = new LegacyMemo(upstream);
    this.credentials = credentials;
    this.tail = new OutputTail(upstream.scrubber);
  }

  async open(signal: AbortSignal): Promise<Connection> {
    const { transport, url } = this.#upstream.settings;
    if (transport === "sse") return this.#attempt("sse", legacy, signal);
    if (url === undefined) return this.#negotiate("stdio", signal);
    return this.#negotiate("http", signal).catch((error: unknown) => {
      const mayBeSse = !transport && error instanceof SdkHttpError && [400, 404, 405].includes(error.data.status);
      if (!mayBeSse) throw error;
      return this.#attempt("sse", legacy, signal).catch(() => Promise.reject(error));
    });
  }

  async #negotiate(kind: TransportName, signal: AbortSignal): Promise<Connection> {
    const { protocol, command = "", startTimeoutSeconds } = this.#upstream.settings;
    if (protocol !== "auto") return this.#attempt(kind, protocol === "modern" ? modern : legacy, signal);
    const isKnown = await this.#memo.recall();
    if (!isKnown) {
      const limitMs = /^(p?npx|p?npm|bunx|yarn)\b/.test(basename(command)) ? runnerProbeMs : probeMs;
      const timeoutMs = Math.min(limitMs, startTimeoutSeconds * 1000);
      try {
        return await this.#attempt(kind, { mode: "auto", probe: { timeoutMs } }, signal);
      } catch (error) {
        if (isUnrelatedToProbe(error)) throw error;
      }
    }
    try {
      const connection = await this.#attempt(kind, legacy, signal);
      // A remote server is probed every time: that is cheap, and its failure may be temporary.
      if (!isKnown && kind === "stdio") await this.#memo.remember();
      return connection;
    } catch (error) {
      if (!refusesLegacy(error)) throw error;
      await this.#memo.forget();
      return this.#attempt(kind, modern, signal).catch(() => Promise.reject(error));
    }
  }

  async #attempt(kind: TransportName, era: VersionNegotiationOptions, signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    const upstream = this.#upstream;
    const { startTimeoutSeconds: seconds } = upstream.settings;
    this.tail = new OutputTail(upstream.scrubber);
    const transport =
      kind === "stdio"
        ? new StdioTransport(upstream, this.credentials, this.tail)
        : remoteTransport(kind, upstream, this.credentials);
    const connection = new Connection(upstream, transport);
    connection.client.setVersionNegotiation(era);
    const done = new AbortController();
    signal.addEventListener("abort", () => done.abort(), { signal: done.signal });
    const overdue = sleep(seconds * 1000, undefined, { signal: done.signal }).then(() => {
      throw new Error(`it did not start within ${seconds} s (start_timeout_s)`);
    });
    try {
      await Promise.race([connection.client.connect(transport, { timeout: 2 * seconds * 1000 }), overdue]);
      return connection;
    } catch (error) {
      await connection.abort("it did not start");
      const cause =
        causeOfKind(error, LoginNeeded) ?? causeOfKind(error, Unreachable) ?? causeOfKind(error, ToolError) ?? error;
      throw connection.exitReason && !isRefusal(error) ? new Error(connection.exitReason) : cause;
    } finally {
      done.abort();
    }
  }
}

/** Whether the legacy protocol would fail in the same way. */
function isUnrelatedToProbe(error: unknown): boolean {
  const isDenied = error instanceof SdkHttpError && error.data.status < 500;
  return isDenied || error instanceof Unreachable || error instanceof LoginNeeded || isToolError(error);
}

/** A server that speaks only 2026, and was too slow for the probe, refuses `initialize`. */
function refusesLegacy(error: unknown): boolean {
  return isRefusal(error) || (error instanceof SdkHttpError && error.data.status === 400);
}
