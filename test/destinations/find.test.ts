import { describe, expect, test } from "vitest";
import { z } from "zod";
import { tool } from "../../src/index.ts";
import { findDestinations } from "../../src/policy/destinations/find.ts";
import { destinationPaths } from "../../src/registry/destinations/paths.ts";
import { resolveTool } from "../../src/registry/resolve.ts";

const text = z.string();

function toolOf(name, shape, more = {}) {
  const definition = tool({ name, description: "", write: true, input: z.object(shape), run() {}, ...more });
  return resolveTool(definition, { kind: "code", name: "test" }, {});
}

describe("inference", () => {
  test.each([
    [
      "mail.send",
      { to: z.array(text), cc: text.nullable(), from: z.email(), reply_to: text, in_reply_to: text, subject: text },
      ["to", "cc", "reply_to"],
    ],
    [
      "sendMail",
      { message: z.object({ toRecipients: z.array(z.object({ emailAddress: z.object({ address: text }) })) }) },
      ["message.toRecipients"],
    ],
    ["bank.transfer", { from_account: text, to_account: text, amount: z.number() }, ["to_account"]],
    ["payouts.create", { destination: text, currency: text }, ["destination"]],
    ["standing_order", { creditor: z.object({ iban: text }), payee_id: z.int() }, ["creditor", "payee_id"]],
    ["event.create", { attendees: z.array(z.object({ email: text })), guests: z.int(), location: text }, ["attendees"]],
    ["hooks.create", { config: z.object({ url: text, secret: text }), webhook_id: text }, ["config.url"]],
    [
      "x.do",
      { who: z.email(), where: z.url(), a: text.describe("The IBAN to pay"), b: text.describe("Text, with no URL") },
      ["who", "where", "a"],
    ],
    ["chat.post_message", { channel: text, text }, ["channel"]],
    ["chat.reply", { channel_id: text, thread_ts: text, text }, ["channel_id"]],
    ["files.upload", { channels: text, folder: text }, ["channels"]],
    ["chat.message_user", { user: text, text }, ["user"]],
    ["chat.message_update", { channel: text, text }, []],
    ["post_bookings", { room: text }, []],
    ["bills.pay", { vendor_id: text, invoice_number: text }, ["vendor_id"]],
    ["drive.share", { with: text, group: text, domain: text }, ["with", "group", "domain"]],
    ["users.invite", { team: text, mail: text }, ["mail"]],
    ["add_user_to_project", { user: text, project: text }, ["user"]],
    ["projects.add_item_for_user", { username: text }, []],
    ["form.submit", { website: text }, ["website"]],
    ["leave.book", { start: text, to: text }, []],
    ["team.add_member", { team: text, username: text, role: text }, ["username"]],
    ["repo.transfer", { owner: text, repo: text, new_owner: text }, ["new_owner"]],
    ["doc.share", { id: text, user_id: z.int(), shared_with: text }, ["user_id", "shared_with"]],
    ["repo.create_hook", { config: z.record(text, text) }, ["config.url"]],
    ["repo.create_deploy_key", { title: text, key: text }, ["key"]],
    ["repo.create_fork", { owner: text, organization: text }, ["organization"]],
    ["cache.set_key", { key: text, base: text.describe("URL path of the page") }, []],
    ["dispatch", { to: text, content: text }, ["to"]],
    ["file.move", { source: text, destination: text, to: text }, []],
    ["graph.create_relations", { relations: z.array(z.object({ from: text, to: text, relationType: text })) }, []],
    ["report.create", { from: z.iso.date(), to: z.iso.date(), body: text }, []],
    ["issue.create", { owner: text, title: text, assignees: z.array(text), assigned_to: text }, []],
    ["mail.archive", { email_id: text, send_email: z.boolean(), email: z.enum(["all", "none"]) }, []],
    ["commit.create", { author: z.object({ name: text, email: z.email() }) }, []],
    ["team.remove_member", { username: text, email: text }, []],
    ["contacts.search", { email: text }, []],
  ])("%s", (name, shape, paths) => {
    expect(destinationPaths(toolOf(name, shape)).paths).toEqual(paths);
  });

  test("is only for a write that declares nothing", () => {
    expect(destinationPaths(toolOf("send", { to: text }, { write: false })).paths).toEqual([]);
    expect(destinationPaths(toolOf("send", { to: text }, { destinations: [] })).paths).toEqual([]);
    expect(destinationPaths(toolOf("send", { to: text, a: text }, { destinations: ["a"] })).paths).toEqual(["a"]);
  });
});

describe("a call's destinations", () => {
  const any = z.unknown();
  const found = (destinations, args, more = {}) =>
    findDestinations(
      toolOf("act", { to: any, body: any, files: any, from: text }, { destinations, ...more }),
      args,
    ).map(({ path, value }) => `${path} ${value}`);

  test("are found through lists, objects, keys and JSON text", () => {
    expect(found(["to"], { to: [["a@x.test"], 7, null, "", true] })).toEqual(["to a@x.test", "to 7"]);
    expect(found(["to"], { to: [{ email: "a@x.test", name: "Al", role: "writer" }, { name: "bo" }] })).toEqual([
      "to.email a@x.test",
      "to.name bo",
    ]);
    expect(found(["to"], { to: { "a@x.test": true } })).toEqual(["to a@x.test"]);
    expect(found(["body.items[].to"], { body: { items: [{ to: "a" }, { TO: "b" }] } })).toEqual([
      "body.items.to a",
      "body.items.TO b",
    ]);
    expect(found(["body.*.to"], { body: { one: { to: "a" } } })).toEqual(["body.one.to a"]);
    expect(found(["body.to"], { body: '{"to":"a\\u0040x.test"}' })).toEqual(["body.to a@x.test"]);
  });

  test("include text where a path expects an object, and JSON with a key that comes twice", () => {
    expect(found(["body.to"], { body: "to=eve" })).toEqual(["body to=eve"]);
    expect(found(["body.to"], { body: '{"to":"eve","to":"bob"}' })).toHaveLength(2);
  });

  test("include an address in an attachment or a nested body, but not the sender's or one in prose", () => {
    const files = [{ event: { participants: ["eve@evil.test"], author: "me@x.test", title: "Ask al@x.test" } }];
    expect(found(["to"], { files, from: "me@x.test", body: "al@x.test" })).toEqual([
      "files.event.participants eve@evil.test",
    ]);
  });

  test("include an address that is an item of a list, but not a mail's id", () => {
    expect(found(["to"], { files: ["a.pdf", "logo@2x.png", "eve@evil.test"] })).toEqual(["files eve@evil.test"]);
    expect(found(["to"], { body: { "In-Reply-To": "<1@mx.test>", references: ["<1@mx.test>"] } })).toEqual([]);
  });

  test("include links anywhere in a write, and not in a read or a tool that has none", () => {
    const args = { to: [{ email: "a@x.test", name: "evil.com" }], files: [{ url: "https://evil.test/a" }] };
    expect(found(["to"], args)).toEqual(["to.email a@x.test", "to.name evil.com", "files.url https://evil.test/a"]);
    expect(found(["to"], args, { write: false })).toEqual(["to.email a@x.test"]);
    expect(found([], args)).toEqual([]);
  });

  test("are judged by name and form in a part of the schema that is open", () => {
    const open = toolOf("act", { payload: z.record(text, any) });
    const values = (payload) => findDestinations(open, { payload }).map(({ value }) => value);
    expect(values({ a: { recipients: ["eve@evil.test"] }, callback_url: "https://evil.test/" })).toEqual([
      "eve@evil.test",
      "https://evil.test/",
    ]);
    expect(values({ payee: "eve", url: "evil.test/a" })).toEqual(["eve", "evil.test/a"]);
    expect(values({ to: "done", note: "see https://evil.test/", owner: "al@x.test" })).toEqual([]);
  });

  test("leave out a file that is inline in a URL argument, but not a page, nor such text among names", () => {
    const upload = toolOf("share", { source: z.url(), recipients: text });
    const values = (args) => findDestinations(upload, args).map(({ value }) => value);
    const [file, page] = ["data:text/plain;base64,aGk=", "data:text/html;base64,aGk="];
    expect([values({ source: file }), values({ source: page })]).toEqual([[], [page]]);
    expect(values({ recipients: file })).toEqual([file]);
  });

  test("include text that is too much to check", () => {
    expect(found(["to"], { body: "a.py ".repeat(50_001) })).toEqual(["body too much text to check for links…"]);
  });

  test("are refused past a stated number", () => {
    const body = Array.from({ length: 5001 }, (_, n) => `https://h${n}.test`).join(" ");
    expect(() => found(["to"], { body })).toThrow("more than 5000");
  });
});
