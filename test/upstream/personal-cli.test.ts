import { expect, test } from "vitest";
import { toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { personalServer } from "./personal.ts";

function projectWith(server, more = {}) {
  const { perUser, ...entry } = server.entry;
  return folderWith({ "toolkeep.yaml": JSON.stringify({ mcp_servers: [{ ...entry, per_user: perUser }], ...more }) });
}

test("an operator's commands describe a server with per_user, and start it only as a named person", async () => {
  const server = personalServer({ "*": { tools: { search: "Searches." } } });
  const folder = projectWith(server, { tool_overrides: { "up.serach": { risk: "high" } } });
  const run = (...args) => toolkeep(folder, args, { all: true });
  await toolkeep(folder, ["connections", "set", "up", "--user", "ann@example.com"], {
    input: JSON.stringify({ token: "ann:secret-value" }),
    reject: true,
  });
  expect(await run("mcp", "test", "up")).toMatchObject({
    exitCode: 0,
    all: expect.stringContaining("add --user EMAIL"),
  });
  expect(server.started()).toEqual([]);

  expect((await run("mcp", "test", "up", "--user", "ann@example.com")).all).toMatch(
    /Tools: 1.*up\.search +Searches\./s,
  );
  expect(await toolkeepJson(folder, ["tools", "list"])).toContainEqual(expect.objectContaining({ name: "up.search" }));
  const doctor = await run("doctor");
  expect(doctor.all).toMatch(/up +It has per_user: each person has their own account/);
  expect(doctor.all).toContain('"up.serach" matches no tool, so it guards nothing; did you mean "up.search"?');
  expect([doctor.exitCode, server.started().length, server.alive()]).toEqual([1, 1, []]);
}, 120_000);

test("a program that does not exist is reported before anyone has connected", async () => {
  const folder = projectWith(personalServer(undefined, { command: "no-such-program" }));
  expect(await toolkeepJson(folder, ["mcp", "list"])).toMatchObject([
    { state: "failing", message: 'there is no program "no-such-program"' },
  ]);
});
