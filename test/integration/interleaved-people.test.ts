import { expect, test } from "vitest";
import { libraryActor } from "../../src/store/events.ts";
import { folderWith } from "../support/gateway.ts";
import { freshSqlite } from "../support/stores.ts";
import { authorizationServer, companyServer } from "../upstream/company-server.ts";
import { company, personalServer } from "../upstream/personal.ts";

const seed = 20_260_728;
const names = Array.from({ length: 50 }, (_, index) => `p${index}x`);
const [rounds, callsPerRound, workers] = [3, 1000, 12];
const remotes = ["rest", "old", "new"];

/** The failures that an upset may cause: the person's own process crashed, or a session was forgotten as it opened. */
const excuses = {
  up: /exited with status 3|its process has ended/,
  old: /did not run the call: it no longer knows our session/,
};

const document = {
  openapi: "3.1.0",
  info: { title: "Company", version: "1" },
  paths: {
    "/whoami": {
      get: {
        operationId: "whoami",
        parameters: [{ name: "note", in: "query", schema: { type: "string" } }],
        responses: { 200: { description: "Who you are." } },
      },
    },
  },
};

/** Whole numbers below a bound, by the Park-Miller generator. */
function randomFrom(state: number) {
  return (bound: number) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % bound;
  };
}

/** Each step is a call, or something that upsets the calls around it. */
function planOf(random) {
  const upsets = ["expire", "expire", "expire", "forget", "crash", "list"];
  return Array.from({ length: callsPerRound }, (_, step) => ({
    step,
    person: random(names.length),
    replica: random(2),
    // Fewer processes than people are allowed, so a call to the program often has to start one.
    source: random(12) === 0 ? "up" : remotes[random(remotes.length)],
    upset: random(20) === 0 ? upsets[random(upsets.length)] : undefined,
  }));
}

test("no call of 50 people's 3,000 carries or returns what is another's", { timeout: 600_000 }, async () => {
  const issuer = await authorizationServer();
  const service = await companyServer(issuer);
  const program = personalServer({ "*": { tools: { whoami: "Acts as $WHO." } } }, { maxSessions: workers + 4 });
  const oauth = { authorizeUrl: `${issuer.url}/authorize`, tokenUrl: `${issuer.url}/token`, clientId: "toolkeep" };
  const spec = `${folderWith({ "api.json": JSON.stringify(document) })}/api.json`;
  const options = {
    store: await freshSqlite(),
    apis: [{ name: "rest", spec, baseUrl: service.url, perUser: { oauth } }],
    mcpServers: [
      { name: "old", url: `${service.url}/2025`, perUser: { oauth }, maxSessions: 40 },
      { name: "new", url: `${service.url}/2026`, perUser: { oauth } },
      program.entry,
    ],
  };
  async function startReplica() {
    const replica = await company(options);
    const people = [];
    for (const [index, name] of names.entries())
      people.push(await replica.person(name, { era: index % 2 ? "2025" : "2026" }));
    return { ...replica, people };
  }
  const replicas = [await startReplica(), await startReplica()];
  const [{ core, people }] = replicas;
  for (const [index, name] of names.entries()) {
    await people[index].connect();
    for (const source of remotes) {
      const { access_token: token, refresh_token: refreshToken } = issuer.issue(name);
      const credential = { values: { token }, refreshToken, server: { ...oauth, scopes: [] } };
      await core.accounts.require(source).connect(await core.people.find(people[index].id), libraryActor, credential);
    }
  }

  const random = randomFrom(seed);
  const faults = [];
  const answered = { rest: 0, old: 0, new: 0, up: 0 };
  async function take({ step, person, replica, source, upset }) {
    const [name, who] = [names[person], replicas[replica].people[person]];
    const check = (what, seen) => {
      const others =
        JSON.stringify(seen)
          .match(/p\d+x/g)
          ?.filter((each) => each !== name) ?? [];
      if (others.length > 0) faults.push(`${what} of ${name} holds something of ${others[0]}`);
    };
    if (upset === "expire") issuer.expire(name);
    if (upset === "forget") service.sessions.clear();
    if (upset === "crash") check("a crash", await who.call("up_whoami", { crash: true, note: `${name}-crash` }));
    if (upset === "list") check("the list", await who.list());
    const note = `${name}-${step}`;
    const outcome = await who.call(`${source}_whoami`, { note });
    check(`a call to ${source}`, outcome);
    if (outcome.ok && outcome.value.who === name && JSON.stringify(outcome.value).includes(note)) answered[source]++;
    else if (!excuses[source]?.test(outcome.error?.error)) faults.push(`${note}: ${JSON.stringify(outcome.result)}`);
  }
  for (let round = 0; round < rounds; round++) {
    const plan = planOf(random).values();
    await Promise.all(
      Array.from({ length: workers }, async () => {
        for (const step of plan) await take(step);
      }),
    );
    if (round === rounds - 1) break;
    const stopped = replicas[round % 2];
    await Promise.all(stopped.people.map(({ client }) => client.close()));
    await stopped.gateway.close();
    replicas[round % 2] = await startReplica();
  }

  const received = [...service.notes, ...program.events("call").map(({ who, args }) => ({ who, note: args.note }))];
  expect(faults.slice(0, 5)).toEqual([]);
  expect(received.filter(({ who, note }) => !note.startsWith(`${who}-`)).slice(0, 5)).toEqual([]);
  expect(service.trespasses).toEqual([]);
  // The run did what it is meant to: every source answered, tokens were refreshed and processes were replaced.
  expect(Math.min(...Object.values(answered))).toBeGreaterThan(200);
  expect(Object.values(answered).reduce((sum, count) => sum + count)).toBeGreaterThan(0.97 * rounds * callsPerRound);
  expect(issuer.grants.length).toBeGreaterThan(50);
  expect(program.started().length).toBeGreaterThan(2 * names.length);
});
