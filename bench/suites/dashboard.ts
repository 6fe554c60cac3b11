import { join } from "node:path";
import { addToTotals, day, pruneTotals } from "../../src/features/audit/totals.ts";
import { Tokens } from "../../src/identity/tokens.ts";
import { createGateway } from "../../src/index.ts";
import { firstIdAt } from "../../src/lib/ids.ts";
import { openProject } from "../../src/project.ts";
import type { Store } from "../../src/store/store.ts";
import type { CallRow } from "../../src/store/tables/audit.ts";
import { driver } from "../load.ts";
import { scratch, startToolkeep } from "../processes.ts";
import { atMost, median, percentile, type Report, type Suite } from "../report.ts";

const toolCount = 1000;
const trailRows = 1_000_000;
const openRequests = 1000;

const project = {
  "toolkeep.yaml": `tools: [./tools.js]
rate_limit: { calls: 1000000000, per_s: 60 }
approvals: { max_open: ${openRequests} }
tool_overrides: { shop.tool_1: { risk: high } }
`,
  "tools.js": `import { tool } from "toolkeep";
export default Array.from({ length: ${toolCount} }, (_, n) =>
  tool({ name: "shop.tool_" + n, description: "Looks up one record of the shop by its id.", input: { type: "object" }, run: () => "found" }));`,
};

const routes = {
  Status: "status",
  Approvals: "approvals?status=pending&limit=26",
  "Approvals, counted": "approvals/summary",
  "Approvals, searched": "approvals?status=pending&limit=26&q=none",
  "Overview, 24 hours": "overview?range=24h",
  "Overview, 7 days": "overview?range=7d",
  "Overview, 30 days": "overview?range=30d",
  Tools: "tools",
  "MCP servers": "servers",
  Tokens: "tokens",
  Calls: "calls",
  "Calls that failed": "calls?code=failed",
  "Calls of one code and caller": "calls?code=TIMEOUT&caller=bot-3",
  "Calls of a rare tool": `calls?tool=shop.tool_${toolCount - 1}`,
  "Calls of no tool, first stretch": "calls?tool=none",
  "Calls searched, first stretch": "calls?q=none",
};

const suite: Suite = async ({ quick }): Promise<Report> => {
  const folder = scratch(project);
  const { store } = await openProject(join(folder, "toolkeep.yaml"), {});
  const { token } = await new Tokens({ store, settings: () => ({ roles: {} }) }).create({
    name: "operator",
    operator: true,
  });
  await fill(store);
  const [readCost, writeCost] = [await costOfTotals(store, 1000), await costOfTotals(store, 16)];
  await store.close();
  const asker = await createGateway({ config: join(folder, "toolkeep.yaml") });
  for (let id = 0; id < openRequests; id++) await asker.call("shop.tool_1", { id, note: "A few words." });
  const { length } = await asker.approvals.list();
  if (length !== openRequests) throw new Error(`${length} requests are open, not ${openRequests}.`);
  await asker.close();

  const server = await startToolkeep(folder);
  const call = await driver({
    server,
    method: "tools/call",
    params: { name: "shop.tool_0" },
    expect: "found",
    connections: 1,
  });
  /** How long each MCP call took while some work went on. */
  async function callsDuring(work: Promise<unknown>): Promise<number[]> {
    let isDone = false;
    const done = work.finally(() => {
      isDone = true;
    });
    const times: number[] = [];
    const calling = async (): Promise<void> => {
      while (!isDone) times.push(await timed(() => call({ calls: 1 })));
    };
    await Promise.all([done, calling()]);
    return times;
  }
  async function read(route: string): Promise<void> {
    const response = await fetch(new URL(`/api/${route}`, server.url), {
      headers: { authorization: `Bearer ${token}` },
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route} answered ${response.status}: ${text}`);
  }

  await Promise.all([call({ calls: 2000 }), read("status")]);
  const results = [];
  for (const [page, route] of Object.entries(routes)) {
    const times: number[] = [];
    const reading = async (): Promise<void> => {
      for (let round = 0; round < (quick ? 5 : 21); round++) times.push(await timed(() => read(route)));
    };
    const calls = await callsDuring(reading());
    results.push({ page, ms: median(times), slowest: Math.max(...times), calls });
  }

  return {
    title: "The dashboard on a large audit trail",
    method: `SQLite with ${trailRows.toLocaleString("en")} calls of ${toolCount} tools over 30 days, and ${openRequests.toLocaleString("en")} open requests. Each page's data is read over and over while one MCP client calls without a pause. The cost of the totals is the CPU time of adding a batch of one tool's calls to them.`,
    rows: results.map(({ page, ms, slowest, calls }) => ({
      Page: page,
      "Median, ms": ms,
      "Slowest, ms": slowest,
      "MCP call meanwhile, median ms": median(calls),
      "MCP call, slowest ms": percentile(calls, 100),
    })),
    targets: [
      atMost("The slowest page's median", Math.max(...results.map(({ ms }) => ms)), 300, " ms"),
      atMost(
        "MCP calls meanwhile, 99th percentile",
        percentile(
          results.flatMap(({ calls }) => calls),
          99,
        ),
        30,
        " ms",
      ),
      atMost("The totals' cost for a read, in a batch of 1,000", readCost, 4, " µs"),
      atMost("The totals' cost for a write, in a batch of 16", writeCost, 4, " µs"),
    ],
  };
};

export default suite;

/** A number in [0, 1) that is the same on every run. */
function spread(index: number, salt: number): number {
  return (index * Math.sqrt(salt)) % 1;
}

/** A few tools get most of the calls, one call in twenty fails, and latency spans three orders of magnitude. */
function rowAt(index: number, time: number): CallRow {
  const codes = ["NOT_FOUND", "INVALID_INPUT", "TIMEOUT", "UPSTREAM_ERROR", "FORBIDDEN"];
  return {
    id: firstIdAt(time) + index.toString(36).padStart(10, "0"),
    started_at: time,
    tool: `shop.tool_${Math.floor((toolCount + 1) ** spread(index, 2)) - 1}`,
    caller: `bot-${Math.floor(spread(index, 3) * 20)}`,
    caller_id: "tok_0123456789abcdef",
    caller_kind: "token",
    person_id: null,
    entry: "mcp",
    arguments: JSON.stringify({ id: index, note: "A few words, as a model would send them." }),
    code: codes[Math.floor(spread(index, 5) * 100)] ?? null,
    duration_ms: 1000 ** spread(index, 7),
    parent_id: null,
    run_id: null,
    facts: null,
  };
}

/** Writes the trail and its totals as a month of serving would have left them. */
async function fill(store: Store): Promise<void> {
  const [began, batch] = [Date.now() - 30 * day, 20_000];
  for (let first = 0; first < trailRows; first += batch) {
    const rows = Array.from({ length: batch }, (_, n) =>
      rowAt(first + n, Math.floor(began + ((first + n) / trailRows) * 30 * day)),
    );
    await store.db.transaction().execute(async (db) => {
      for (let at = 0; at < batch; at += 200)
        await db
          .insertInto("calls")
          .values(rows.slice(at, at + 200))
          .execute();
      await addToTotals(db, rows);
    });
    await pruneTotals(store, 0);
  }
}

/** Microseconds for each call. The transaction is rolled back. */
async function costOfTotals(store: Store, batch: number): Promise<number> {
  const rows = Array.from({ length: batch }, (_, n) => ({
    ...rowAt(n, Date.now()),
    tool: "shop.tool_0",
    code: null,
    duration_ms: 1 + spread(n, 7),
  }));
  const transaction = await store.db.startTransaction().execute();
  const costs: number[] = [];
  for (let round = 0; round < 9; round++) {
    const before = process.cpuUsage();
    for (let done = 0; done < 32_000; done += batch) await addToTotals(transaction, rows);
    const { user, system } = process.cpuUsage(before);
    costs.push((user + system) / 32_000);
  }
  await transaction.rollback().execute();
  return median(costs);
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
