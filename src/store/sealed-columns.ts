import type { Tables } from "./format.ts";
import { placeOf } from "./sealed.ts";
import { accountFlowPlace, accountPlace } from "./tables/accounts.ts";
import { destinationPlace, historyPlace } from "./tables/destinations.ts";
import { embeddingPlace } from "./tables/embeddings.ts";
import { accessTokenPlace, refreshTokenPlace } from "./tables/sign-ins.ts";
import { clientPlace, listPlace } from "./tables/upstream-people.ts";

/** A table's encrypted columns, and how to find each value's place from its row alone. */
export interface SealedTable {
  readonly table: keyof Tables;
  /** The primary key, then any other column that `place` reads. */
  readonly key: readonly string[];
  readonly columns: readonly string[];
  place(row: Readonly<Record<string, unknown>>, column: string): string;
}

/** Every column that holds `cipher.seal`'s output. A key rotation re-encrypts these and no others. */
export const sealedTables: readonly SealedTable[] = [
  sealed(
    "approvals",
    ["id"],
    ["request", "deployment", "decision", "ballot", "warning", "preview", "outcome"],
    ({ id }, column) => placeOf(id, column),
  ),
  sealed("approval_grants", ["id"], ["terms", "deployment"], ({ id }, column) => placeOf(id, column)),
  sealed("agent_runs", ["id"], ["request", "deployment", "activity", "warning", "outcome"], ({ id }, column) =>
    placeOf(id, column),
  ),
  sealed("agent_steps", ["run_id", "position"], ["step"], ({ run_id, position }) =>
    placeOf(run_id, `step ${position}`),
  ),
  sealed("results", ["id", "owner"], ["sealed"], ({ id, owner }) => `result ${id} of ${owner}`),
  sealed(
    "upstream_logins",
    ["server", "target"],
    ["sealed"],
    ({ server, target }) => `the login of ${server} (${target.slice(0, 16)})`,
  ),
  sealed("destinations", ["id"], ["sealed"], ({ id }) => destinationPlace(id)),
  sealed("destination_history", ["id", "owner", "kind"], ["sealed"], historyPlace),
  sealed("embeddings", ["id"], ["sealed"], ({ id }) => embeddingPlace(id)),
  sealed("upstream_lists", ["server", "digest"], ["sealed"], ({ server, digest }) => listPlace(server, digest)),
  sealed("upstream_clients", ["server", "target"], ["sealed"], ({ server, target }) => clientPlace(server, target)),
  sealed("sign_ins", ["person_id"], ["sealed", "sealed_access"], ({ person_id }, column) =>
    column === "sealed" ? refreshTokenPlace(person_id) : accessTokenPlace(person_id),
  ),
  sealed("oauth_records", ["hash"], ["sealed"], ({ hash }) => `oauth:${hash}`),
  sealed("accounts", ["source", "person_id", "binding"], ["sealed"], accountPlace),
  sealed("account_flows", ["hash"], ["sealed"], ({ hash }) => accountFlowPlace(hash)),
];

function sealed<Table extends keyof Tables, Key extends keyof Tables[Table] & string>(
  table: Table,
  key: readonly Key[],
  columns: readonly (keyof Tables[Table] & string)[],
  place: (row: Pick<Tables[Table], Key>, column: string) => string,
): SealedTable {
  return { table, key, columns, place: place as SealedTable["place"] };
}
