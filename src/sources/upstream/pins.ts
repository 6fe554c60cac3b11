import { createHash } from "node:crypto";
import { randomId } from "../../lib/ids.ts";
import { canonicalJson, type JsonObject } from "../../lib/json.ts";
import type { Store } from "../../store/store.ts";
import type { UpstreamTables } from "../../store/tables/upstreams.ts";
import { pinnedAppOf } from "./apps.ts";
import type { ListedTool, Offering } from "./offering.ts";
import { topicOf } from "./upstream.ts";

/** A tool that differs from its accepted definition. */
export interface ToolChange {
  /** The server's own name for it. */
  tool: string;
  /** Absent for a new tool. */
  before?: JsonObject;
  after: JsonObject;
}

/** Canonical JSON by tool name. */
export type Definitions = Map<string, string>;

/** Removed tools stay pinned, up to this limit, in case they return changed. */
export const maxPinned = 20_000;
/** The limit on notices about one server, until its changes are accepted. */
export const maxNotices = 20;

/** What a server's tools looked like when first seen or last accepted, and what it offers now. */
export class Pins {
  readonly #store: Store;
  readonly #server: string;

  constructor(store: Store, server: string) {
    this.#store = store;
    this.#server = server;
  }

  /** Stores the list and returns its changes. The first list is accepted, as are new tools if `pin` is false. */
  async review({ tools, filtered }: Offering, pin: boolean | undefined): Promise<ToolChange[]> {
    const offered = pinnedFormOf(tools);
    // Filtered tools are pinned too, so that including one later is not a change.
    const all = new Map([...pinnedFormOf(filtered), ...offered]);
    const { after } = await this.#update((state) => {
      // Store format 1 has no `announced`. Its pins bound only a server with `pin: true`, so any other is seen afresh.
      if (!state || (!state.announced && pin !== true)) return { offered, accepted: all, announced: [] };
      const { announced = [] } = state;
      const accepted = state.announced ? state.accepted : withApps(state.accepted, all);
      const takesNew = pin === false && accepted.size <= maxPinned;
      return { offered, accepted: takesNew ? new Map([...all, ...accepted]) : accepted, announced };
    });
    return changesIn(after);
  }

  async pending(): Promise<ToolChange[]> {
    return changesIn(stateOf(await this.#read()) ?? emptyState);
  }

  /** Accepts the list that was last reviewed, and returns its changes. */
  async accept(): Promise<ToolChange[]> {
    const { before } = await this.#update(
      (state) =>
        state && {
          offered: state.offered,
          accepted: state.accepted.size > maxPinned ? state.offered : new Map([...state.accepted, ...state.offered]),
          announced: state.announced && [],
        },
    );
    await this.#store.changes.publish(topicOf(this.#server));
    return changesIn(before);
  }

  /** Stores one notice for each channel, of the pending changes that no process has announced yet. */
  async announce(channels: readonly string[], noticeOf: (changes: ToolChange[]) => object): Promise<void> {
    const row = await this.#read();
    const state = stateOf(row);
    if (!row || !state?.announced || state.announced.length >= maxNotices || channels.length === 0) return;
    const known = new Set(state.announced.flat());
    const changes = changesIn(state).filter((change) => !known.has(digestOf(change)));
    if (changes.length === 0) return;
    const announced = JSON.stringify([...state.announced, changes.map(digestOf)]);
    const notice = { id: randomId("pin", 9), notice: JSON.stringify(noticeOf(changes)), attempts: 0, due_at: 0 };
    const isStored = await this.#store.db.transaction().execute(async (db) => {
      if (!(await replace(db, row, { ...row, announced }))) return false;
      await db
        .insertInto("pin_notices")
        .values(channels.map((channel) => ({ ...notice, channel })))
        .execute();
      return true;
    });
    if (!isStored) await this.announce(channels, noticeOf);
  }

  #read(): Promise<Row | undefined> {
    return this.#store.db.selectFrom("upstream_pins").selectAll().where("server", "=", this.#server).executeTakeFirst();
  }

  /** `change` gets `undefined` for a server that was never seen. */
  async #update(change: (state?: State) => State | undefined): Promise<{ before: State; after: State }> {
    const row = await this.#read();
    const before = stateOf(row);
    const after = change(before);
    const states = { before: before ?? emptyState, after: after ?? emptyState };
    if (!after) return states;
    const written: Row = {
      server: this.#server,
      accepted: serialize(after.accepted),
      offered: serialize(after.offered),
      announced: after.announced ? JSON.stringify(after.announced) : null,
    };
    const isSame = canonicalJson(written) === canonicalJson(row);
    return isSame || (await replace(this.#store.db, row, written)) ? states : this.#update(change);
  }
}

type Row = UpstreamTables["upstream_pins"];

interface State {
  accepted: Definitions;
  offered: Definitions;
  /** For each notice since the last accept, the digests of the changes in it. */
  announced?: string[][];
}

const emptyState: State = { accepted: new Map(), offered: new Map() };

/** Compare-and-swap, since several processes may review and accept at once. */
async function replace(db: Store["db"], before: Row | undefined, after: Row): Promise<boolean> {
  const query = before
    ? db
        .updateTable("upstream_pins")
        .set(after)
        .where((where) => where.and(before))
        .returning("server")
    : db
        .insertInto("upstream_pins")
        .values(after)
        .onConflict((conflict) => conflict.doNothing())
        .returning("server");
  return (await query.executeTakeFirst()) !== undefined;
}

function stateOf(row: Row | undefined): State | undefined {
  if (!row) return undefined;
  const { accepted, offered, announced } = row;
  return {
    accepted: new Map(JSON.parse(accepted)),
    offered: new Map(JSON.parse(offered)),
    announced: announced ? JSON.parse(announced) : undefined,
  };
}

export function pinnedFormOf(tools: readonly ListedTool[]): Definitions {
  return new Map(
    tools.map((tool) => {
      const { name, title, description, inputSchema, outputSchema, annotations } = tool;
      return [
        name,
        canonicalJson({ title, description, inputSchema, outputSchema, annotations, app: pinnedAppOf(tool) }),
      ];
    }),
  );
}

/** Store format 1 did not pin a tool's app. If the rest of the tool is as it was accepted, its app is seen afresh. */
function withApps(accepted: Definitions, listed: Definitions): Definitions {
  return new Map(
    [...accepted].map(([name, before]) => {
      const now = listed.get(name) ?? before;
      return [name, canonicalJson({ ...JSON.parse(now), app: undefined }) === before ? now : before];
    }),
  );
}

function digestOf({ tool, after }: ToolChange): string {
  return createHash("sha256")
    .update(JSON.stringify([tool, after]))
    .digest("base64url")
    .slice(0, 16);
}

export function changesIn({ accepted, offered }: Pick<State, "accepted" | "offered">): ToolChange[] {
  return [...offered].flatMap(([tool, after]) => {
    const before = accepted.get(tool);
    return before === after ? [] : [{ tool, before: before && JSON.parse(before), after: JSON.parse(after) }];
  });
}

export function serialize(definitions: Definitions): string {
  return JSON.stringify([...definitions].sort(([a], [b]) => (a < b ? -1 : 1)));
}
