import { configuredOrigins, type HttpSettings } from "../../config/sections/apis.ts";
import type { Settings } from "../../config/settings.ts";
import type { Accounts } from "../../credentials/accounts/accounts.ts";
import { ApiCredentials } from "../../credentials/api.ts";
import type { Egress, EgressScope } from "../../isolation/egress/egress.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Source, SourceEvents, SourceHealth } from "../../model/source.ts";
import type { Project } from "../../project.ts";
import { LocalDocument } from "../documents.ts";
import { TooComplexError } from "./document/budget.ts";
import type { Loaded } from "./document/load.ts";
import { type Probe, probe } from "./probe.ts";
import { Reachability } from "./reachability.ts";
import { report } from "./report.ts";
import type { Converted } from "./tools.ts";

export interface ApiContext extends Pick<Project, "config" | "store" | "log" | "secrets"> {
  readonly egress: Egress;
  readonly accounts: Accounts;
  readonly limits: Pick<Settings["limits"], "documentBytes">;
  readonly documents?: Set<LocalDocument>;
}

/** What one attempt to load a source's tools is given. */
export interface LoadParts<Entry extends HttpSettings> {
  readonly egress: Egress;
  readonly credentials: ApiCredentials<Entry>;
  readonly reachability: Reachability;
  readonly maxBytes: number;
  readonly signal: AbortSignal;
  /** Is told of each local file, before it is read. */
  readonly onRead?: (path: string) => void;
}

const firstWaitMs = 1000;
const maxWaitMs = 60_000;

/** The source for a REST or a GraphQL API: its credentials and its health. `load` is retried with back-off. */
export function httpSource<Entry extends HttpSettings>(
  kind: string,
  settings: Entry,
  context: ApiContext,
  load: (parts: LoadParts<Entry>) => Promise<Loaded<Converted>>,
): Source {
  const { egress, accounts, limits, log, secrets, documents } = context;
  const { name, rateLimit } = settings;
  const credentials = new ApiCredentials(settings, egress, secrets, accounts);
  const reachability = new Reachability();
  const closing = new AbortController();
  let health: SourceHealth = { state: "starting" };
  let timer: NodeJS.Timeout | undefined;
  let detachProbe: (() => void) | undefined;
  let document: LocalDocument | undefined;
  let attempts: Promise<boolean> = Promise.resolve(true);

  /** One at a time, so that the last to offer is the last to have read. */
  function attemptInTurn(events: SourceEvents, isEdit: boolean): Promise<boolean> {
    attempts = attempts.then(() => attempt(events, isEdit));
    return attempts;
  }

  /** Returns false if loading should be retried. `isEdit` is for a file that has changed since the last attempt. */
  async function attempt(events: SourceEvents, isEdit: boolean): Promise<boolean> {
    try {
      const parts = { egress, credentials, reachability, maxBytes: limits.documentBytes, signal: closing.signal };
      const { result, isComplete } = await load({ ...parts, onRead: document?.onRead });
      if (result.problem && isEdit && health.state === "ready") throw new Error(result.problem);
      if (result.problem) {
        events.offer([], result.omitted);
        fail(result.problem);
        return isComplete;
      }
      const { message, lines } = report(result);
      if (health.state === "failing") log.info(`${name} now gives ${result.tools.length} tools.`);
      if (isEdit || health.state !== "ready" || health.message !== message) {
        for (const line of lines) log.warn(`${name}: ${line}.`);
        events.offer(result.tools, result.omitted);
        attachProbe(result.probe);
      }
      health = { state: "ready", message };
      return isComplete;
    } catch (error) {
      if (isEdit && health.state === "ready") log.error(`${name} keeps its last good tools: ${messageOf(error)}`);
      if (health.state === "ready" || closing.signal.aborted) return false;
      fail(messageOf(error));
      return error instanceof TooComplexError;
    }
  }

  function attachProbe(request: Probe | undefined): void {
    const { personal } = credentials;
    detachProbe?.();
    if (!personal || !request) return;
    const scopeUntil = (signal: AbortSignal): EgressScope => egress.open(configuredOrigins(settings), { signal });
    detachProbe = personal.attach({ test: (personId) => probe(request, personal, personId, scopeUntil) });
  }

  function fail(cause: string): void {
    const message = secrets.scrub(cause);
    if (health.message !== message) log.error(`${name} gives no tools: ${message}`);
    health = { state: "failing", message };
  }

  async function keepTrying(events: SourceEvents, waitMs: number): Promise<void> {
    if ((await attemptInTurn(events, false)) || closing.signal.aborted) return;
    timer = setTimeout(() => keepTrying(events, Math.min(2 * waitMs, maxWaitMs)), waitMs).unref();
  }

  return {
    kind,
    name,
    rateLimit,
    start(events) {
      document = new LocalDocument(async () => void (await attemptInTurn(events, true)));
      documents?.add(document);
      return keepTrying(events, firstWaitMs);
    },
    health() {
      const known = health.state === "ready" ? reachability.health(health.message) : health;
      return { ...known, message: known.message && secrets.scrub(known.message) };
    },
    async close() {
      clearTimeout(timer);
      if (document) documents?.delete(document);
      detachProbe?.();
      closing.abort();
    },
  };
}
