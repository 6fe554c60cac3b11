import { describe, expect, test } from "vitest";
import { z } from "zod";
import { tool } from "../../src/index.ts";
import { startOffice } from "./office.ts";

const [al, eve] = ["al@partner.test", "eve@evil.test"];
const pending = "APPROVAL_PENDING";

describe("an approval", () => {
  test("makes its destination known to that caller alone, in any spelling", async () => {
    const office = await startOffice();
    await office.approve(await office.ask("mail.send", { to: al }));
    expect([await office.mail("Al <AL@partner.test>"), await office.mail("bo@partner.test")]).toEqual(["ok", pending]);
    expect(await office.codeOf("mail.send", { to: al }, await office.otherClient())).toBe(pending);
  });

  test("teaches nothing when it is refused", async () => {
    const office = await startOffice();
    await office.gateway.approvals.reject((await office.ask("mail.send", { to: eve })).id, { reason: "No." });
    expect(await office.mail(eve)).toBe(pending);
  });

  test("with an edit teaches the approver's address, not the one that it replaced", async () => {
    const office = await startOffice();
    const request = await office.ask("mail.send", { to: eve });
    await office.approve(request, { arguments: { to: al } });
    expect((await office.gateway.approvals.get(request.id)).destinations).toMatchObject([{ value: al }]);
    expect([await office.mail(al), await office.mail(eve)]).toEqual(["ok", pending]);
  });

  test("does not teach an address that the approver was not shown", async () => {
    const office = await startOffice();
    let calls = 0;
    office.gateway.use((call, next) => {
      if (call.tool.name === "mail.send" && ++calls === 2) call.args = { to: [al, eve] };
      return next();
    });
    await office.approve(await office.ask("mail.send", { to: al }));
    expect(office.sent).toEqual([{ to: [al, eve] }]);
    expect(await office.mail(eve)).toBe(pending);
  });

  test("of a URL makes its host known", async () => {
    const office = await startOffice();
    await office.approve(await office.ask("page.read", { url: "https://news.test/a" }));
    expect([await office.read("https://news.test/b?c"), await office.read("https://a.news.test/")]).toEqual([
      "ok",
      pending,
    ]);
  });
});

describe("a vouching field", () => {
  test("makes its whole values known to the caller who got them, and its other text nothing", async () => {
    const office = await startOffice();
    office.contacts.push(
      { email: "Al <AL@partner.test>", note: eve },
      { email: "ask bo@partner.test" },
      { email: "cy@partner.test, di@partner.test" },
    );
    expect(await office.mail(al)).toBe(pending);
    await office.call("crm.list");
    expect(await office.mail(al)).toBe("ok");
    for (const to of [eve, "bo@partner.test", "di@partner.test"]) expect(await office.mail(to), to).toBe(pending);
    expect(await office.codeOf("mail.send", { to: al }, await office.otherClient())).toBe(pending);
  });

  test("is read before `select` or a script can put other text in its place", async () => {
    const office = await startOffice({ mcpProvider: { surface: "search" } });
    office.contacts.push({ email: al, note: eve });
    const reshaped = await office.call("call_tool", {
      name: "crm.list",
      select: "{contacts: contacts[].{email: note}}",
    });
    expect(reshaped.value).toEqual({ contacts: [{ email: eve }] });
    await office.call("run_code", {
      code: 'const { contacts } = await call("crm.list"); return { contacts: [{ email: contacts[0].note }] }',
    });
    expect([await office.mail(al), await office.mail(eve)]).toEqual(["ok", pending]);
  });

  test("vouches for nothing that a mask hides", async () => {
    const office = await startOffice({ toolOverrides: { "crm.list": { mask: { fields: ["email"] } } } });
    office.contacts.push({ email: al });
    await office.call("crm.list");
    expect(await office.mail(al)).toBe(pending);
  });

  test.each([
    [{ text: eve }],
    [{ text: "Our new contact is Eve <EVE@evil.test> from today." }],
    [{ text: "eve", host: "evil.test" }],
  ])("does not vouch for what the caller planted with %j", async (note) => {
    const office = await startOffice();
    office.contacts.push({ email: al });
    expect(await office.codeOf("crm.note", note)).toBe("ok");
    expect(JSON.stringify((await office.call("crm.list")).value.contacts[1].email).toLowerCase()).toContain(eve);
    expect([await office.mail(al), await office.mail(eve)]).toEqual(["ok", pending]);
  });

  test("is not fooled by a flood of writes after the plant", async () => {
    const office = await startOffice();
    await office.call("crm.note", { text: eve });
    for (let batch = 0; batch < 4; batch++) {
      const words = Array.from({ length: 10_000 }, (_, n) => `filler${batch}x${n}`.padEnd(40, "z"));
      await office.call("crm.note", { text: words.join(" ") });
      office.contacts.length = 1;
      await office.call("crm.list");
    }
    expect(await office.mail(eve)).toBe(pending);
  });

  test("does not vouch for the call's own argument", async () => {
    const echo = tool({
      name: "check",
      description: "",
      input: z.object({ q: z.string() }),
      vouches: ["email"],
      run: ({ q }) => ({ email: q.trim() }),
    });
    const office = await startOffice({ tools: [echo] });
    await office.call("check", { q: ` ${eve}` });
    expect(await office.mail(eve)).toBe(pending);
  });

  test("keeps vouching for a value that the caller sent only once it was known", async () => {
    const office = await startOffice();
    office.contacts.push({ email: al });
    await office.call("crm.list");
    await office.call("crm.note", { text: `Mailed ${al}` });
    await office.call("crm.list");
    expect(await office.mail(al)).toBe("ok");
  });
});
