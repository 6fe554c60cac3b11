import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { Tokens } from "../../src/identity/tokens.ts";
import { serveProject } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { open } from "../support/stores.ts";
import { callOver, persist } from "./faults.ts";

/** Each tool writes its arguments to the ledger as it starts. */
const toolsFile = `import { appendFileSync } from "node:fs";
import { tool } from "toolkeep";
const logged = (name) => tool({ name, description: "", input: { type: "object" }, write: true, async run(args) {
  appendFileSync("ledger", JSON.stringify({ name, ...args }) + "\\n");
  await new Promise((resolve) => setTimeout(resolve, 1500));
  return { ran: args.n };
} });
export const pay = logged("pay");
export const tip = logged("tip");`;

const roles = { finance: { can: ["approve"] }, ops: { can: ["approve"] } };
const rules = [{ name: "two", tools: ["pay", "tip"], effect: "approve", approvers: ["finance"], quorum: 2 }];
const usesPerGrant = 5;

/** The votes that race on one request. Fay has two tokens, and Olga is not in finance. */
const races = [
  ["fay", "fin"],
  ["fay", "fin", "flo", "fay2"],
  ["fay", "fay2", "olga"],
  ["fay", "fin", "flo refuses"],
  ["fay", "fin edits"],
  ["fay", "flo", "fin edits"],
  ["fay edits", "fin edits", "flo"],
];

/**
 * Two real servers on one store take racing votes on `pay`, and racing uses of grants on `tip`. In each round, one of
 * them is killed at a seeded random moment.
 */
export async function keepsQuorum({ store, rounds, seed }) {
  const config = {
    tools: ["tools.ts"],
    store,
    roles,
    policy: { rules },
    approvals: { max_open: 1e6 },
    rate_limit: { calls: 1e9 },
  };
  const folder = folderWith({ "toolkeep.yaml": JSON.stringify(config), "tools.ts": toolsFile });
  const opened = await open(store);
  const tokens = new Tokens({ store: opened, settings: () => ({ roles }) });
  const { token: bot } = await tokens.create({ name: "bot", tier: "read_write" });
  const secrets = {};
  for (const name of ["fay", "fay2", "fin", "flo", "olga"]) {
    const [owner, role] = [`${name.replace("2", "")}@example.com`, name === "olga" ? "ops" : "finance"];
    secrets[name] = (await tokens.create({ name, operator: true, owner, roles: [role] })).token;
  }
  const servers = await Promise.all([1, 2].map(() => serveProject(folder)));
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 10_000 });
  let throws = 0;
  const roll = (sides) => dice[throws++ % dice.length] % sides;
  const call = (name, args) => callOver(servers[roll(2)], bot, name, args);
  const api = (voter, path, body?) =>
    persist(async () => {
      const headers = { authorization: `Bearer ${secrets[voter]}` };
      const response = await fetch(`${servers[roll(2)].url}/api/${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
      });
      if (response.status >= 500) throw new Error(await response.text());
      return response.json();
    });

  /** For each request, the amount that each vote from finance was for. */
  const requests = [];
  async function askAndVote(n) {
    const { approval_id: id } = await persist(() => call("pay", { n, amount: 0 }));
    const request = { n, id, votes: [] };
    requests.push(request);
    const vote = async (line) => {
      const [voter, act] = line.split(" ");
      await sleep(roll(30));
      if (act === "refuses") return api(voter, `approvals/${id}/reject`, { reason: "No." });
      const seen = await api(voter, `approvals/${id}`);
      const args =
        act === "edits" ? { n, amount: 1 + request.votes.length } : (seen.edited_arguments ?? seen.arguments);
      if (voter !== "olga") request.votes.push({ person: voter.replace("2", ""), amount: args.amount });
      return api(voter, `approvals/${id}/approve`, { revision: seen.revision, ...(act && { arguments: args }) });
    };
    const race = races[n % races.length];
    await Promise.all(race.map(vote));
    // An edit mostly wins its race and clears the other votes, so some need a further one to run at all.
    if (n % 2 === 0 && race.includes("fin edits")) await vote("flo");
  }

  async function grant(round) {
    const { approval_id: id } = await persist(() => call("tip", { n: -1, round }));
    const terms = { for_s: 3600, uses: usesPerGrant, when: `args.round == ${round}` };
    await Promise.all(["fay", "fin"].map((voter) => api(voter, `approvals/${id}/approve`, { grant: terms })));
  }

  const ledger = () =>
    existsSync(join(folder, "ledger"))
      ? readFileSync(join(folder, "ledger"), "utf8")
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  const payments = () => ledger().filter(({ name }) => name === "pay").length;
  for (let round = 0; round < rounds; round++) {
    await grant(round);
    const [victim, before] = [roll(2), payments()];
    const replace = async () => {
      // However slow the machine, wait until some approved call is under way.
      for (let waited = 0; waited < 500 && payments() < before + 2; waited++) await sleep(10);
      await sleep(roll(150));
      servers[victim].kill("SIGKILL");
      await servers[victim].ended();
      servers[victim] = await serveProject(folder);
    };
    const paying = Array.from({ length: 2 * races.length }, (_, n) =>
      sleep(roll(500)).then(() => askAndVote(round * 2 * races.length + n)),
    );
    // A granted call whose answer is lost is not sent again: like any write, it would run again.
    const tipping = Array.from({ length: 4 * usesPerGrant }, (_, n) =>
      sleep(roll(400)).then(() => call("tip", { n, round }).catch(() => undefined)),
    );
    await Promise.all([...paying, ...tipping, replace()]);
  }

  // A dead server's requests pass to the other, and a run that was cut off ends, when its lease lapses.
  const unsettled = opened.db.selectFrom("approvals").select("id").where("status", "in", ["approved", "running"]);
  await expect.poll(() => unsettled.execute(), { timeout: 90_000, interval: 1000 }).toEqual([]);
  const ran = ledger();
  expect(new Set(ran.map(({ name, n, round }) => `${name} ${n} ${round}`)).size).toBe(ran.length);
  const tally = { done: 0, edited: 0, pending: 0, rejected: 0, interrupted: 0, granted: 0, usedUp: 0 };
  for (const { n, id, votes } of requests) {
    const { status, gates } = await api("fay", `approvals/${id}`);
    const run = ran.find((line) => line.name === "pay" && line.n === n);
    tally[status]++;
    if (status !== "interrupted") expect([n, status === "done"]).toEqual([n, run !== undefined]);
    if (status === "pending") expect(gates[0].approved_by.length).toBeLessThan(2);
    if (!run) continue;
    const approvers = new Set(
      votes.filter(({ amount }) => amount === run.amount).map(({ person }) => `${person}@example.com`),
    );
    expect([...approvers]).toEqual(expect.arrayContaining(gates[0].approved_by));
    expect(new Set(gates[0].approved_by).size).toBe(2);
    if (run.amount > 0) tally.edited++;
  }
  const grants = await opened.db.selectFrom("approval_grants").select("uses_left").orderBy("created_at").execute();
  expect(grants).toHaveLength(rounds);
  for (const [round, { uses_left }] of grants.entries()) {
    const passed = ran.filter((line) => line.name === "tip" && line.round === round && line.n >= 0).length;
    expect(uses_left).toBeGreaterThanOrEqual(0);
    expect(passed).toBeLessThanOrEqual(usesPerGrant - uses_left);
    tally.granted += passed;
    if (uses_left === 0) tally.usedUp++;
  }
  return tally;
}
