import { setTimeout as sleep } from "node:timers/promises";
import { randomId } from "../../lib/ids.ts";
import type { Log } from "../../lib/log.ts";
import type { AccountRow } from "../../store/tables/accounts.ts";
import type { AccountRecords, StoredCredential } from "./records.ts";

const pollMs = 50;
const heartbeatMs = 2000;
/** A waiter that sees no heartbeat for this long, by its own monotonic clock, takes the lease over. */
const silenceMs = 8000;
/** By the wall clock, which differs between replicas. It spares the wait long after a crash. */
const abandonedMs = 300_000;
const saveRetryMs = 500;

/** How one kind of account gets its next token. */
export interface Grant {
  /** Resolves with nothing if the issuer has ended the account. Rejects if it cannot be asked now. */
  renew(personId: string, credential: StoredCredential): Promise<StoredCredential | undefined>;
  /** Asks the issuer to end a credential that is no longer stored. It never rejects. */
  revoke?(credential: StoredCredential): Promise<void>;
}

export interface RenewalParts {
  readonly records: AccountRecords;
  readonly grant: Grant;
  readonly log: Log;
  readonly closing: AbortSignal;
}

/**
 * Resolves once the store has moved past `stale`, whether this process renewed the token or another did. One process at
 * a time holds the lease, for as long as the token endpoint takes, because a refresh token may work only once.
 */
export async function renew(stale: AccountRow, parts: RenewalParts): Promise<void> {
  const { records, closing } = parts;
  const lease = randomId("ren");
  let lastSeen = { heartbeat: "", at: 0 };
  for (;;) {
    const { row } = await records.find(stale.person_id);
    const credential = row?.id === stale.id && row.version === stale.version ? records.open(row) : undefined;
    if (!row || !credential) return;
    const heartbeat = `${row.lease} ${row.leased_at}`;
    if (heartbeat !== lastSeen.heartbeat) lastSeen = { heartbeat, at: performance.now() };
    const isFree =
      row.lease === null ||
      performance.now() - lastSeen.at > silenceMs ||
      Date.now() - (row.leased_at ?? 0) > abandonedMs;
    if (isFree && (await records.claim(row, lease))) return renewUnderLease(row, credential, lease, parts);
    await sleep(pollMs, undefined, { signal: closing });
  }
}

async function renewUnderLease(
  row: AccountRow,
  credential: StoredCredential,
  lease: string,
  parts: RenewalParts,
): Promise<void> {
  const { records, grant } = parts;
  const heartbeats = setInterval(() => records.extend(row, lease).catch(() => undefined), heartbeatMs);
  try {
    const renewed = await grant.renew(row.person_id, credential);
    if (!renewed) return await records.expire(row);
    if (await save(row, renewed, parts)) return;
    // Revoking may end the whole grant, which an account that the person has connected since would share.
    if (!(await records.find(row.person_id)).row) await grant.revoke?.(renewed);
  } catch (error) {
    await records.release(row, lease).catch(() => undefined);
    throw error;
  } finally {
    clearInterval(heartbeats);
  }
}

/** The new refresh token exists nowhere else, so a store that is down is tried until the gateway closes. */
async function save(
  row: AccountRow,
  renewed: StoredCredential,
  { records, log, closing }: RenewalParts,
): Promise<boolean> {
  for (let tries = 0; ; tries++) {
    try {
      return await records.saveRenewed(row, renewed);
    } catch (err) {
      if (tries === 0) log.warn({ err }, `A renewed token for ${row.source} could not be stored yet.`);
      if (closing.aborted) throw err;
      await sleep(saveRetryMs);
    }
  }
}
