import { expect, onTestFinished, test, vi } from "vitest";
import { Secrets } from "../../src/lib/secrets.ts";
import { trailOf } from "../support/features.ts";
import { callTool, connect } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { startCompany } from "./company.ts";
import { startTracker } from "./tracker.ts";

const careless = anyTool("careless", {
  async run(_, ctx) {
    const credential = await ctx.credential("tracker");
    ctx.log.error(credential, `Using ${credential.token}`);
    throw new Error(JSON.stringify(credential));
  },
});

test.each(["pasted", "issued"])("a credential that was %s is in no result, log, listing or table", async (how) => {
  const tracker = await startTracker();
  const api = how === "pasted" ? tracker.withFields() : tracker.withOAuth();
  const { gateway, core, person } = await startCompany({ apis: [api], tools: [careless] });
  const [ann, ops] = [await person("ann"), await person("ops")];
  const seen = [await (how === "pasted" ? ann.paste(tracker.keyOf("ann")) : ann.browser.open(ann.link))];
  const [secret] = tracker.users.keys();
  const echoed = await ann.call("tracker_echo", { note: secret });
  expect(echoed.value).toEqual({ user: "ann", sent: "[redacted]", note: "[redacted]" });
  seen.push(await ann.call("careless"), await ann.api("me/connections"), await ann.browser.open(ann.link));
  await trailOf(gateway).flush();
  seen.push(await ops.api("connections"), await ops.api("calls"), await ops.api("audit-events"), gateway.logs);
  for (const table of ["accounts", "calls", "events"])
    seen.push(await core.store.db.selectFrom(table).selectAll().execute());
  expect(gateway.logs.join()).toContain("Using [redacted]");
  expect(JSON.stringify(seen)).not.toContain(secret);
});

test("a question to the client quotes no pasted value", async () => {
  const tracker = await startTracker();
  const run = async (_, ctx) =>
    ctx.ask(`Use ${(await ctx.credential("tracker")).token}?`, { type: "object", properties: {} });
  const { person, mcpUrl } = await startCompany({ apis: [tracker.withFields()], tools: [anyTool("asks", { run })] });
  const ann = await person("ann");
  await ann.paste("anns-own-key");
  const asked = [];
  const prepare = (client) =>
    client.setRequestHandler("elicitation/create", ({ params }) => asked.push(params.message) && { action: "decline" });
  await callTool(
    await connect(mcpUrl, { token: ann.token, capabilities: { elicitation: { form: {} } }, prepare }),
    "asks",
  );
  expect(asked).toEqual(["Use [redacted]?"]);
});

test("basic authentication is scrubbed as it is sent, and a field that is no secret is not", async () => {
  const tracker = await startTracker();
  const perUser = { fields: { email: { secret: false }, token: {} } };
  const basic = { username: "${user.email}", password: "${user.token}" };
  const { person } = await startCompany({ apis: [tracker.withFields({ perUser, basic, headers: {} })] });
  const ann = await person("ann");
  tracker.keyOf(ann.email, btoa(`${ann.email}:anns-own-key`));
  await ann.api("PUT me/connections/tracker", { fields: { email: ann.email, token: "anns-own-key" } });
  expect((await ann.call("tracker_echo")).value).toMatchObject({ user: ann.email, sent: "[redacted]" });
});

test("what one person pastes blanks nothing in another's results or audit rows, and breaks no log line", async () => {
  const tracker = await startTracker();
  const { gateway, core, person } = await startCompany({ apis: [tracker.withFields()] });
  const [ann, bob] = [await person("ann"), await person("bob")];
  await ann.paste(tracker.keyOf("ann"));
  for (const pasted of [ann.email, '","msg":"']) {
    await bob.paste(tracker.keyOf("bob", pasted));
    await bob.call("tracker_whoami");
  }
  expect((await ann.call("tracker_echo", { note: ann.email })).value.note).toBe(ann.email);
  expect(JSON.stringify(await gateway.calls.list({ tool: "tracker.echo" }))).toContain(`"note":"${ann.email}"`);
  core.log.warn({ field: "a" }, "Still whole.");
  expect(JSON.parse(gateway.logs.at(-1))).toMatchObject({ field: "a", msg: "Still whole." });
});

test("an idle person's credential is forgotten, but not while they have a call in flight", async () => {
  const tracker = await startTracker();
  const { core, person } = await startCompany({ apis: [tracker.withFields()] });
  const ann = await person("ann");
  await ann.paste(tracker.keyOf("ann", "anns-own-key"));
  const isHeld = () => [
    core.secrets.of(ann.id).areIn("anns-own-key"),
    core.secrets.pasted?.areIn("anns-own-key") ?? false,
  ];
  expect(isHeld()).toEqual([false, false]);
  await ann.call("tracker_whoami");
  const { cache } = core.accounts.require("tracker");
  cache.sweep(new Set());
  const later = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 301_000);
  onTestFinished(() => later.mockRestore());
  cache.sweep(new Set([ann.id]));
  expect(isHeld()).toEqual([true, true]);
  cache.sweep(new Set());
  expect(isHeld()).toEqual([false, false]);
});

test("a value stays scrubbed until all who hold it let go, and overlapping values leave no piece", () => {
  const secrets = new Secrets();
  secrets.add("shared-secret-1");
  secrets.hold(["shared-secret-1"])();
  secrets.holdFor("ann", ["secret-1-and-more"]);
  expect(secrets.of("ann").scrub("a shared-secret-1-and-more b")).toBe("a [redacted] b");
  expect(secrets.of("bob").scrub("a shared-secret-1-and-more b")).toBe("a [redacted]-and-more b");
});
