import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PostgresClient } from "../../src/lib/postgres/client.ts";
import { limiterOn } from "../../src/pipeline/limiter.ts";
import { approvalsContract } from "../approvals/contract.ts";
import { followContract } from "../audit/follow-contract.ts";
import { storeContract } from "../store/contract.ts";
import { rotationContract } from "../store/rotation-contract.ts";
import { usePostgres } from "../support/postgres.ts";
import { open } from "../support/stores.ts";

const freshDatabase = usePostgres();
const fresh = async () => ({ url: await freshDatabase(), key: "k".repeat(32) });

describe("the store on PostgreSQL", () => storeContract(fresh));
describe("key rotation on PostgreSQL", () => rotationContract(fresh));
describe("following on PostgreSQL", () => followContract(fresh));
describe("approvals on PostgreSQL", () => approvalsContract(fresh));

test("a shared rate limit keeps its window when a replica's clock or the database's is moved", async () => {
  const store = await open(await fresh());
  const take = () => limiterOn(store).take("caller", { calls: 1, perSeconds: 600 });
  const moveWindow = (ms) =>
    store.db
      .updateTable("rate_limits")
      .set((row) => ({ expire: row("expire", "+", ms) }))
      .execute();
  const aboutOneWindow = expect.toSatisfy((seconds) => seconds > 500 && seconds <= 600);
  expect(await take()).toBe(0);
  onTestFinished(() => void vi.useRealTimers());
  for (const step of [-3_600_000, 7_200_000]) {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + step });
    expect(await take()).toEqual(aboutOneWindow);
  }
  await moveWindow(3_600_000);
  expect(await take()).toEqual(aboutOneWindow);
  await moveWindow(-600_000);
  expect([await take(), await take()]).toEqual([0, aboutOneWindow]);
});

test("a client that is ended while it asks for TLS ends, and does not connect without", async () => {
  const client = new PostgresClient({ connectionString: await freshDatabase() });
  const connecting = client.connect().then(
    () => "connected",
    () => "refused",
  );
  await new Promise((resolve) => client.connection.stream.prependOnceListener("data", () => resolve(client.end())));
  expect(await connecting).toBe("refused");
}, 10_000);
