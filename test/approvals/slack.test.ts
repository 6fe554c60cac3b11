import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { openCore } from "../../src/gateway/core.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { examine } from "../../src/ops/doctor/doctor.ts";
import { libraryActor } from "../../src/store/events.ts";
import { askRefund, serveCompany } from "../admin/company.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool } from "../support/mcp.ts";
import { buttonsOf, serveSlack, textOf } from "../support/slack.ts";
import { freshSqlite } from "../support/stores.ts";
import { anyTool } from "../support/tools.ts";
import { startShop } from "./shop.ts";

const rule = {
  name: "big-refunds",
  tools: ["refund"],
  when: "args.amount > 100",
  effect: "approve",
  approvers: ["finance"],
  quorum: 2,
};

/** The company with the Slack app. `person` gives someone whom Toolkeep and Slack both know. */
async function serveWithSlack(options = {}, slack?) {
  slack ??= await serveSlack();
  const company = await serveCompany({ approvals: { notify: slack.settings }, policy: { rules: [rule] }, ...options });
  async function person(name, ...groups) {
    const signedIn = await company.signedIn(name, ...groups);
    return { ...signedIn, user: slack.member(signedIn.email.toUpperCase()) };
  }
  async function ask(args = { amount: 5 }) {
    const id = await company.gateway.ask(args);
    return { id, message: await slack.messageOf(id), record: () => company.gateway.approvals.get(id) };
  }
  return { ...company, slack, person, ask };
}

const shows = (message, text) => expect.poll(() => textOf(message)).toContain(text);

test("two people approve with the buttons, and the message follows each vote and the outcome", async () => {
  const { slack, person, gateway, core } = await serveWithSlack();
  const [asker, one, two] = [
    await person("asker", "support", "finance"),
    await person("one", "finance"),
    await person("two", "finance"),
  ];
  const id = await askRefund(await asker.connect(), 500);
  const message = await slack.messageOf(id);
  expect(textOf(message)).toMatch(
    /for asker@example.com, asks to run refund.*"amount": 500.*Rule big-refunds: 0 of 2 from finance/s,
  );

  await slack.click(asker.user, message, "Approve");
  expect(await slack.toldTo(asker.user)).toMatch(/your own request/);
  await slack.click(one.user, message, "Approve");
  await shows(message, "1 of 2 from finance (one@example.com)");
  await slack.click(one.user, message, "Approve");
  expect(await slack.toldTo(one.user)).toMatch(/already/);
  expect(gateway.refunds).toEqual([]);

  await slack.click(two.user, message, "Approve");
  await shows(message, "It ran.");
  expect([buttonsOf(message), gateway.refunds, slack.messages.length]).toEqual([[], [{ amount: 500 }], 1]);
  const events = await core.store.db
    .selectFrom("events")
    .select("actor")
    .where("via", "=", "slack")
    .orderBy("id")
    .execute();
  expect(events).toEqual([{ actor: one.email }, { actor: two.email }]);
  await expect.poll(() => core.store.db.selectFrom("slack_messages").selectAll().execute()).toEqual([]);
});

test("only a confirmed member of the workspace, who is a person that may decide, is heard", async () => {
  const { slack, person, ask, core } = await serveWithSlack({ refund: { preview: () => "classified" } });
  const { email } = await person("one", "finance");
  const [staff, left] = [await person("staff", "staff"), await person("left", "finance")];
  await core.people.disable(left.email, libraryActor);
  const { message, record } = await ask();
  await expect.poll(() => buttonsOf(message)).toHaveLength(3);
  const refused = [
    [slack.member(email, { is_bot: true }), /bot/],
    [slack.member(email, { deleted: true }), /deactivated/],
    [slack.member(email, { is_email_confirmed: false }), /not confirmed/],
    [slack.member(email, { is_email_confirmed: undefined }), /not confirmed/],
    [slack.member(email, { team_id: "T0OTHER" }), /this Slack workspace/],
    [slack.member(email, { is_stranger: true }), /this Slack workspace/],
    [slack.member(undefined), /users:read.email/],
    [slack.member("nobody@example.com"), /knows nobody/],
    [left.user, /has ended/],
    [staff.user, /role that can approve/],
    ["U0UNKNOWN", /did not go through/],
  ];
  for (const [user, reason] of refused) {
    const labels = ["Approve", "Reject", "Show the preview"];
    await Promise.all(labels.map((label) => slack.click(user, message, label)));
    for (const _ of labels) expect(await slack.toldTo(user)).toMatch(reason);
  }
  expect([(await record()).status, slack.views]).toEqual(["pending", []]);
});

test("a rejection needs a reason, which the caller is told, and a question is answered in a form", async () => {
  const { slack, person, ask, gateway } = await serveWithSlack({ builtins: ["ask_human"] });
  const { user } = await person("one", "finance");
  const { id, message } = await ask();
  await slack.click(user, message, "Reject");
  expect(await slack.submit(user, "  ")).toMatchObject({ response_action: "errors" });
  await slack.submit(user, "Too much, <!channel>.");
  await shows(message, "Rejected by one@example.com: Too much, &lt;!channel&gt;.");
  expect((await gateway.collect(id)).error.reason).toBe("Too much, <!channel>.");

  slack.views.length = 0;
  const { approvalId } = (await gateway.call("ask_human", { question: "Which one?" })).error;
  const question = await slack.messageOf(approvalId);
  await slack.click(user, question, "Answer");
  await slack.submit(user, "The blue one.");
  expect(JSON.stringify(await gateway.collect(approvalId))).toContain("The blue one.");
  await shows(question, "Answered by one@example.com.");
});

test("a click on the message as it was before an edit decides nothing", async () => {
  const { slack, person, ask, gateway } = await serveWithSlack();
  const [one, two] = [await person("one", "finance"), await person("two", "finance")];
  const { id, message, record } = await ask({ amount: 500 });
  const before = structuredClone(message);
  await one.api(`POST approvals/${id}/approve`, { arguments: { amount: 900 } });
  await slack.click(two.user, before, "Approve");
  expect(await slack.toldTo(two.user)).toMatch(/edited|changed/);
  await slack.click(two.user, before, "Reject");
  await slack.submit(two.user, "Too little.");
  expect(await slack.toldTo(two.user)).toMatch(/changed/);
  expect((await record()).status).toBe("pending");
  await shows(message, '"amount": 900');
  await slack.click(two.user, message, "Approve");
  await expect.poll(() => gateway.refunds).toEqual([{ amount: 900 }]);
});

test("a request that opens again is announced in its message's thread", async () => {
  const { slack, person, ask, gateway } = await serveWithSlack();
  const { message } = await ask();
  gateway.use((call, next) => {
    call.args = { amount: 500 };
    return next();
  });
  await slack.click((await person("one", "finance")).user, message, "Approve");
  await expect.poll(() => slack.messages[1]).toMatchObject({ thread_ts: message.ts, reply_broadcast: "true" });
  expect(textOf(slack.messages[1])).toContain("needs approval again");
  await shows(message, "1 of 2");
  expect(buttonsOf(message)).toHaveLength(2);
});

test("a repeated envelope counts once, at one replica or two, and a restarted server updates the message", async () => {
  const store = await freshSqlite();
  const first = await serveWithSlack({ store });
  const { slack } = first;
  const options = {
    store,
    approvals: { notify: slack.settings },
    policy: { rules: [rule] },
    roles: first.core.settings().roles,
  };
  const second = await startShop(options);
  const [one, two] = [await first.person("one", "finance"), await first.person("two", "finance")];
  const { id, message, record } = await first.ask({ amount: 500 });
  for (const connection of [0, 0, 1])
    await slack.click(one.user, message, "Approve", { envelopeId: "same", connection });
  expect(await slack.toldTo(one.user)).toMatch(/already/);
  await shows(message, "1 of 2");
  expect((await record()).gates.map((gate) => gate.approved_by)).toEqual([[one.email], [one.email]]);
  expect(slack.requests.filter((method) => method === "users.info")).toHaveLength(2);

  await Promise.all([first.gateway.close(), second.close()]);
  await expect.poll(() => slack.sockets.size).toBe(0);
  const withoutSlack = await startShop({ ...options, approvals: {} });
  await withoutSlack.call("approval_status", { approval_id: id, cancel: true });
  await startShop(options);
  await shows(message, "Cancelled, so it did not run.");
  await slack.send({ type: "block_actions", user: { id: two.user }, actions: [{ action_id: "another app's" }] });
  expect([buttonsOf(message), slack.messages.length, slack.ephemerals]).toEqual([[], 1, []]);
});

test("a caller's text stays text, redacted arguments stay out, and what was cut cannot be approved", async () => {
  const input = z.looseObject({ amount: z.int() });
  const preview = ({ card }) => ({ before: { card: "5500", owner: "<@U1>" }, after: { card, owner: "<@U2>" } });
  const { slack, person, ask } = await serveWithSlack({ refund: { input, redact: ["card"], preview } });
  const { user } = await person("one", "finance");
  const markup = "<!channel> <https://example.com|*approve*> \u202e\nRule none: 2 of 2";
  const { message } = await ask({ amount: 5, markup, padding: "&".repeat(9000), card: "4111 1111", last: "the end" });
  const [link, ...others] = message.blocks.filter((block) => block.text).reverse();
  expect([link.text.type, ...new Set(others.map((block) => block.text.type))]).toEqual(["mrkdwn", "plain_text"]);
  expect(textOf({ blocks: others })).not.toMatch(/[<>\u202e]|^Rule none|4111 1111/m);
  expect(textOf(message)).toMatch(/the end.*were cut.*redacted here/s);
  expect(message.text).toBe("A call to refund needs approval.");

  await expect.poll(() => buttonsOf(message).map(({ text }) => text.text)).toEqual(["Reject", "Show the preview"]);
  await slack.click(user, message, "Show the preview");
  const shown = await slack.toldTo(user);
  expect(shown).toMatch(/^Preview, taken at .*owner: "&lt;@U1&gt;" → "&lt;@U2&gt;"/s);
  expect(shown).not.toMatch(/4111 1111|5500/);
});

test("a message leads with a new destination, unless that is redacted", async () => {
  const input = z.object({ to: z.string(), bcc: z.string() });
  const tools = [anyTool("send", { input, write: true, destinations: ["to", "bcc"], redact: ["bcc"] })];
  const { slack, person } = await serveWithSlack({ tools });
  const client = await (await person("asker", "support")).connect();
  const { error } = await callTool(client, "send", { to: "new@example.net", bcc: "hidden@example.net" });
  const text = textOf(await slack.messageOf(error.approval_id));
  expect(text).toMatch(/^New destination: "new@example.net", in to\.\nNew destination: \[redacted\]/);
  expect(text).not.toContain("hidden@");
});

test("while Slack fails, requests are made and decided; then it connects, posts and updates", async () => {
  const slack = await serveSlack();
  slack.failures = { "apps.connections.open": ["hang up", 503], "chat.postMessage": [429], "chat.update": [500] };
  const { person, gateway, ask } = await serveWithSlack({}, slack);
  const { user } = await person("one", "finance");
  const { id, message } = await ask();
  await gateway.approvals.reject(id, { reason: "No.", by: "operator" });
  await shows(message, "Rejected by operator: No.");
  expect(gateway.logs.join()).toMatch(/Slack cannot be reached.*rate limited.*was not updated/s);

  const endings = [
    (socket) => socket.send('{"type":"disconnect","reason":"refresh_requested"}'),
    (socket) => socket.terminate(),
  ];
  for (const end of endings) {
    await expect.poll(() => slack.sockets.size).toBe(1);
    const [old] = slack.sockets;
    end(old);
    await expect.poll(() => slack.sockets.has(old)).toBe(false);
  }
  await slack.click(user, (await ask({ amount: 6 })).message, "Approve");
  await expect.poll(() => gateway.refunds).toEqual([{ amount: 6 }]);
});

test("a message that was deleted in Slack is given up, and an expiry is shown", async () => {
  const slack = await serveSlack();
  const { ask, core } = await serveWithSlack({ approvals: { notify: slack.settings, expireAfterSeconds: 2 } }, slack);
  const [deleted, kept] = await Promise.all([ask({ amount: 1 }), ask({ amount: 2 })]);
  deleted.message.ts = "gone";
  await shows(kept.message, "Expired, so it did not run.");
  await expect.poll(() => core.store.db.selectFrom("slack_messages").selectAll().execute()).toEqual([]);
});

function configOf({ appToken, botToken, channel, apiUrl }) {
  const slack = { app_token: appToken, bot_token: botToken, channel, api_url: apiUrl };
  return JSON.stringify({
    approvals: { notify: { slack } },
    roles: { finance: { members: ["group:finance"], can: ["approve"] } },
  });
}

test("the app starts and stops as the config changes", async () => {
  const slack = await serveSlack();
  const config = join(folderWith({ "toolkeep.yaml": "{}" }), "toolkeep.yaml");
  const gateway = await startGateway({ config });
  for (const [text, connections] of [
    [configOf(slack.settings.slack), 1],
    ["{}", 0],
  ]) {
    writeFileSync(config, text);
    await expect.poll(() => slack.sockets.size).toBe(connections);
  }
  expect(coreOf(gateway).settings().approvals.notify.slack).toBeUndefined();
});

test("doctor checks both tokens and the scopes, and posts nothing", async () => {
  const slack = await serveSlack();
  const good = slack.settings.slack;
  async function findings(settings) {
    const config = join(folderWith({ "toolkeep.yaml": configOf(settings) }), "toolkeep.yaml");
    const all = await examine(config, openCore);
    return all
      .filter(({ subject }) => /slack|start-up/.test(subject))
      .map(({ level, message }) => `${level} ${message}`)
      .join("\n");
  }
  expect(await findings(good)).toMatch(/^ok The bot_token.*\nok The app_token/);
  expect(await findings({ ...good, appToken: good.botToken, botToken: "xoxb-another-token" })).toMatch(
    /^fail The bot_token .*invalid_auth.*\nfail The app_token .*starts with xapp-/,
  );
  expect(await findings({ ...good, channel: undefined })).toMatch(/^fail .*needs app_token, bot_token and channel/);
  slack.scopes = "chat:write,users:read";
  expect(await findings(good)).toMatch(/^fail The bot_token lacks users:read.email/);
  expect([slack.messages, slack.sockets.size]).toEqual([[], 0]);
});
