import { expect, test } from "vitest";
import { misspeltNames } from "../../src/lib/misspelt.ts";
import { company, personalServer } from "./personal.ts";

const tools = { get_user: "", delete_repo: "", send_mail: "", export_all: "", purge_cache: "" };

test.each([
  ["delte_repo", ["delete_repo"]],
  ["delete_repos", ["delete_repo"]],
  ["deleet_repo", ["delete_repo"]],
  ["deleteRepo", ["delete_repo"]],
  ["Delete-Repo", ["delete_repo"]],
  ["delte_*", ["delete_repo"]],
  ["set_user", []],
  ["create_repo", []],
  ["gt*", []],
])("%s is a slip for %j", (pattern, meant) => {
  expect(misspeltNames(pattern, Object.keys(tools))).toEqual(meant);
});

test("a misspelt override, rule or exclude still guards its tool, and one for other people's tools guards no more", async () => {
  const server = personalServer({ "*": { tools } }, { exclude: ["exprot_all", "set_user"] });
  const { gateway, connected } = await company({
    mcpServers: [server.entry],
    toolOverrides: { "up.delte_repo": { risk: "high" }, "up.set_user": { enabled: false } },
    policy: { rules: [{ name: "no-mail", tools: ["up.{send_mails,purge_cache}", "up.set_user"], effect: "deny" }] },
  });
  const ann = await connected("ann");
  expect(await ann.names()).toEqual(["up_get_user", "up_delete_repo"]);
  expect((await ann.call("up_delete_repo")).error.code).toBe("APPROVAL_PENDING");
  expect((await ann.call("up_get_user")).value.who).toBe("ann");
  expect(server.events("call").map(({ tool }) => tool)).toEqual(["get_user"]);
  expect(gateway.logs.join()).toContain("may be a typo for it");
});
