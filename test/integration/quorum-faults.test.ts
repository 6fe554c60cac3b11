import { expect, onTestFinished, test } from "vitest";
import { keepsQuorum } from "../approvals/quorum-faults.ts";
import { startPostgres } from "../support/postgres.ts";
import { freshSqlite } from "../support/stores.ts";

/** `FAULTS=full` is the long run. Each round has 14 requests, one grant and one kill. */
const rounds = process.env.FAULTS === "full" ? 50 : 4;

async function freshPostgres() {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  return { url: `${postgres.origin}/postgres`, key: "k".repeat(32) };
}

test.for([
  ["SQLite", freshSqlite],
  ["PostgreSQL", freshPostgres],
])(
  "two servers on %s, with racing voters and kills, run no call short of its quorum or twice, and overuse no grant",
  { timeout: 1_800_000 },
  async ([name, fresh]) => {
    const tally = await keepsQuorum({ store: await fresh(), rounds, seed: 18 });
    console.log(name, { rounds }, tally);
    expect(Math.min(tally.done, tally.edited, tally.pending, tally.granted, tally.usedUp)).toBeGreaterThan(0);
  },
);
