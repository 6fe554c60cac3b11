import { expect, test } from "vitest";
import { ToolError } from "../../src/index.ts";
import { anyTool } from "../support/tools.ts";
import { startCompany } from "./company.ts";
import { startTracker } from "./tracker.ts";

const gated = anyTool("gated", {
  write: true,
  risk: "high",
  accounts: ["tracker"],
  run: async (_, ctx) => (await ctx.credential("tracker")).token.length,
});

/** Neither says beforehand that it needs an account. */
const undeclared = [
  anyTool("direct", { write: true, risk: "high", run: async (_, ctx) => (await ctx.credential("tracker")) && "hers" }),
  anyTool("nested", {
    write: true,
    risk: "high",
    uses: ["tracker.whoami"],
    async run(_, ctx) {
      throw new ToolError("UPSTREAM_ERROR", `hers: ${(await ctx.call("tracker.whoami", {})).value.user}`);
    },
  }),
];
const shared = anyTool("shared", { write: true, risk: "high", run: () => "anyone's" });

async function setUp() {
  const tracker = await startTracker();
  const company = await startCompany({ apis: [tracker.withFields()], tools: [gated, ...undeclared, shared] });
  const [ann, ops] = [await company.person("ann"), await company.person("ops")];
  await ops.paste(tracker.keyOf("ops"));
  return { tracker, ...company, ann, ops };
}

const collect = (person, id, at?) => person.call("approval_status", { approval_id: id, wait_s: 15 }, at);

test("no human is asked about a call that lacks an account, has a refused one, or quotes one", async () => {
  const { tracker, gateway, ann } = await setUp();
  const links = async () => [
    (await ann.call("tracker_purge")).error.connect_url,
    (await ann.call("gated")).error.connect_url,
  ];
  expect(await links()).toEqual([ann.link, ann.link]);
  await ann.paste("a-revoked-key");
  await ann.call("tracker_whoami");
  expect(await links()).toEqual([ann.link, ann.link]);
  await ann.paste(tracker.keyOf("ann", "anns-own-key"));
  expect((await ann.call("tracker_purge", { note: "anns-own-key" })).error.code).toBe("INVALID_INPUT");
  expect(await gateway.approvals.list()).toEqual([]);
});

test("an approved call runs as its requester after a restart, and only they collect it", async () => {
  const { tracker, gateway, replica, person, ann, ops } = await setUp();
  const bob = await person("bob");
  await ann.paste(tracker.keyOf("ann"));
  await bob.paste(tracker.keyOf("bob"));
  const [id, bobs] = [
    (await ann.call("tracker_purge")).error.approval_id,
    (await bob.call("tracker_purge")).error.approval_id,
  ];
  expect(bobs).not.toBe(id);
  await gateway.close();
  const next = await replica();
  expect((await ops.api(`POST approvals/${id}/approve`, {}, next)).status).toBe(200);
  expect((await collect(ann, id, next)).value).toEqual({ user: "ann" });
  expect((await collect(bob, id, next)).error.code).toBe("NOT_FOUND");
  expect(tracker.writes).toEqual([["DELETE", "ann"]]);
});

test("if the requester disconnects first, the approved call does not run as anyone", async () => {
  const { tracker, ann, ops } = await setUp();
  await ann.paste(tracker.keyOf("ann"));
  const id = (await ann.call("tracker_purge")).error.approval_id;
  await ann.api("DELETE me/connections/tracker");
  await ops.api(`POST approvals/${id}/approve`, {});
  expect((await collect(ann, id)).error).toMatchObject({ code: "FORBIDDEN", connect_url: ann.link });
  expect(tracker.writes).toEqual([]);
});

test("others learn how a call with the requester's account ended, and not what it returned", async () => {
  const { tracker, gateway, ann, ops } = await setUp();
  await ann.paste(tracker.keyOf("ann"));
  async function outcomes(tool) {
    const id = (await ann.call(tool)).error.approval_id;
    await ops.api(`POST approvals/${id}/approve`, {});
    await collect(ann, id);
    const [own, others] = [await ann.api(`approvals/${id}`), await ops.api(`approvals/${id}`)];
    return { own: own.body.outcome, others: [others.body.outcome, (await gateway.approvals.get(id)).outcome] };
  }
  const hidden = { ok: true, value: null, notes: [expect.stringContaining("only they can read")] };
  expect(await outcomes("tracker_purge")).toMatchObject({ own: { value: { user: "ann" } }, others: [hidden, hidden] });
  expect(await outcomes("direct")).toMatchObject({ own: { value: "hers" }, others: [hidden, hidden] });
  expect((await outcomes("shared")).others).toMatchObject([{ value: "anyone's" }, { value: "anyone's" }]);

  const { own, others } = await outcomes("nested");
  const failed = { ok: false, error: { code: "UPSTREAM_ERROR" } };
  expect([own.error.error, ...others]).toMatchObject(["hers: ann", failed, failed]);
  expect(JSON.stringify(others)).not.toContain("hers");
});

test("the audit trail has the code of a call that failed upstream, and not what the source told its person", async () => {
  const { tracker, ann, ops } = await setUp();
  await ann.call("tracker_whoami");
  await ann.paste(tracker.keyOf("ann"));
  tracker.server.prependOnceListener("request", (_request, response) => {
    response.writeHead(422).end("Her salary is too high");
    response.writeHead = response.end = () => response;
  });
  expect((await ann.call("tracker_whoami")).error.error).toContain("Her salary");
  const { text } = await ops.api("calls?tool=tracker.whoami");
  expect(text).toMatch(/INVALID_INPUT.*You have not connected/);
  expect(text).not.toContain("salary");
});

test("an approver's edit gets no new preview from the requester's account", async () => {
  const tracker = await startTracker();
  const previewed = (name, more) => anyTool(name, { write: true, preview: ({ id }) => `Record ${id}.`, ...more });
  const { gateway, person } = await startCompany({
    apis: [tracker.withFields()],
    tools: [previewed("own", { accounts: ["tracker"] }), previewed("common")],
    policy: { rules: [{ name: "two", tools: ["own", "common"], effect: "approve", quorum: 2 }] },
  });
  const dev = await person("dev");
  await dev.paste(tracker.keyOf("dev"));
  const ids = [];
  for (const name of ["own", "common"]) {
    ids.push((await dev.call(name, { id: 1 })).error.approval_id);
    await gateway.approvals.approve(ids.at(-1), { arguments: { id: 2 } });
  }
  await expect.poll(async () => (await gateway.approvals.get(ids[1])).preview.value).toBe("Record 2.");
  expect((await gateway.approvals.get(ids[0])).preview).toMatchObject({ stale: true });
});
