import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect } from "vitest";
import { Tokens } from "../../src/identity/tokens.ts";
import { serveProject } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { open } from "../support/stores.ts";
import { serviceOn } from "./service.ts";

/** It writes a line as it starts and another as it ends, so the file shows what ran, and what was cut off. */
const pay = `import { appendFileSync } from "node:fs";
import { tool } from "toolkeep";
export default tool({ name: "pay", description: "", input: { type: "object" }, write: true, risk: "high", async run({ n, ms }) {
  appendFileSync("ledger", \`start \${n}\\n\`);
  await new Promise((resolve) => setTimeout(resolve, ms));
  appendFileSync("ledger", \`end \${n}\\n\`);
  return { paid: n };
} });`;

/**
 * Real servers on one store take gated calls and racing decisions while they are killed at seeded random moments.
 * `midway` is a further fault, such as a restart of the database.
 */
export async function survivesFaults({ store, servers: serverCount, calls, kills, seed, midway = async () => {} }) {
  const config = { tools: ["pay.ts"], store, approvals: { max_open: calls }, rate_limit: { calls: 1e9 } };
  const folder = folderWith({ "toolkeep.yaml": JSON.stringify(config), "pay.ts": pay });
  const operators = await Promise.all([1, 2].map(async () => serviceOn(store)));
  const { token } = await new Tokens({ store: await open(store), settings: () => ({ roles: {} }) }).create({
    name: "bot",
    tier: "read_write",
  });
  const servers = await Promise.all(Array.from({ length: serverCount }, () => serveProject(folder)));
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 10_000 });
  let throws = 0;
  const roll = (sides) => dice[throws++ % dice.length] % sides;

  /** Tries again, on any server, until one answers with something other than a store that is down. */
  const call = (name, args) =>
    persist(async () => {
      const answer = await callOver(servers[roll(serverCount)], token, name, args);
      if (answer.code === "UPSTREAM_ERROR" && !answer.error.includes("audit trail")) throw new Error(answer.error);
      return answer;
    });

  const requests = [];
  async function askAndDecide(n) {
    const { approval_id: id } = await call("pay", { n, ms: 100 + roll(900) });
    const yes = (desk) => desk.approve(id, { by: "yes" });
    const no = (desk) => desk.reject(id, { by: "no", reason: "no" });
    const race = [
      [yes, yes],
      [yes, yes],
      [yes, no],
      [no, yes],
      [no, no],
    ][roll(5)];
    const decide = (decision, index) =>
      persist(() =>
        decision(operators[index]).catch((error) =>
          error.code === "ALREADY_EXISTS" ? undefined : Promise.reject(error),
        ),
      );
    const won = (await Promise.all(race.map(decide))).filter(Boolean);
    expect(won.length).toBeLessThanOrEqual(1);
    requests.push({ n, id, won: won[0]?.status });
  }

  const ledgerLines = () =>
    existsSync(join(folder, "ledger")) ? readFileSync(join(folder, "ledger"), "utf8").split("\n") : [];
  let linesBefore = 0;
  const isRunning = () => ledgerLines().length > linesBefore + 3;
  const batch = Math.ceil(calls / kills);
  for (let kill = 0; kill < kills; kill++) {
    const numbers = Array.from({ length: batch }, (_, index) => kill * batch + index).filter((n) => n < calls);
    const victim = roll(serverCount);
    linesBefore = ledgerLines().length;
    const replace = async () => {
      // However slow the machine, wait until some call is under way.
      for (let waited = 0; waited < 500 && !isRunning(); waited++) await sleep(10);
      await sleep(roll(200));
      servers[victim].kill("SIGKILL");
      await servers[victim].ended();
      servers[victim] = await serveProject(folder);
    };
    const arrive = (n) => sleep(roll(400)).then(() => askAndDecide(n));
    await Promise.all([...numbers.map(arrive), replace(), kill === Math.floor(kills / 2) && sleep(200).then(midway)]);
  }

  // A run that was cut off ends when its lease lapses, 30 seconds on.
  await expect.poll(() => operators[0].list(), { timeout: 90_000, interval: 1000 }).toEqual([]);
  const ledger = ledgerLines();
  const count = (line) => ledger.filter((written) => written === line).length;
  const stored = new Map((await operators[0].list({ which: "all" })).map((request) => [request.id, request]));
  expect([requests.length, stored.size]).toEqual([calls, calls]);
  const tally = { done: 0, rejected: 0, interrupted: 0 };
  for (const { n, id, won } of requests) {
    const { status, decided_by: by, code, arguments: args } = stored.get(id);
    const [starts, ends] = [count(`start ${n}`), count(`end ${n}`)];
    const answer = await call("approval_status", { approval_id: id });
    expect([args.n, by]).toEqual([n, { approved: "yes", rejected: "no" }[won] ?? by]);
    expect(starts).toBeLessThanOrEqual(by === "yes" ? 1 : 0);
    if (by === "no") expect([status, answer.code]).toEqual(["rejected", "APPROVAL_REJECTED"]);
    else if (status === "done" && code === null) expect([starts, ends, answer]).toEqual([1, 1, { paid: n }]);
    else if (status === "done") expect([starts, answer.code]).toEqual([0, "UPSTREAM_ERROR"]);
    else expect([status, answer.code, answer.outcome_unknown]).toEqual(["interrupted", "INTERNAL_ERROR", true]);
    tally[status]++;
  }
  return tally;
}

/** Makes one call over MCP, with no session, and gives its value or its error. */
export async function callOver(server, token, name, args) {
  const response = await fetch(server.mcpUrl, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": "2025-11-25",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
  });
  return JSON.parse((await response.json()).result.content[0].text);
}

export async function persist(attempt) {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === 600) throw error;
      await sleep(100);
    }
  }
}
