import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { tool } from "../../src/index.ts";
import { toolkeep, toolkeepJson } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { startOffice } from "./office.ts";

const [al, bo] = ["al@partner.test", "bo@partner.test"];
const pending = "APPROVAL_PENDING";

describe("a mistake is refused at load", () => {
  test.each([
    [
      { "mail.send": { destinations: ["too"] } },
      'names the argument too, which mail.send does not have; did you mean "to"',
    ],
    [{ "mail.*": { destinations: ["to.email"] } }, "none of the matched tools has"],
    [{ "mail.send": { destinations: ["to[0]"] } }, "must name arguments by paths"],
    [{ "crm.list": { vouches: ["contacts["] } }, "is not valid JMESPath"],
  ])("%j", async (toolOverrides, message) => {
    await expect(startOffice({ toolOverrides })).rejects.toThrow(message);
  });

  test.each(["*", "*example.com", "*@example.*", "*@*", "example.*", "https://example.com/team"])(
    "known: %s",
    async (pattern) => {
      await expect(startOffice({ policy: { destinations: { known: [pattern] } } })).rejects.toThrow(/known/);
    },
  );

  test("in a definition", () => {
    const define = (more) => () =>
      tool({ name: "t", description: "", input: z.object({ payee: z.string() }), run() {}, ...more });
    expect(define({ destinations: ["paye"] })).toThrow('did you mean "payee"');
    expect(define({ vouches: ["a["] })).toThrow("is not valid JMESPath");
  });

  test("or, in a tool that comes later, gates every call", async () => {
    const office = await startOffice({ toolOverrides: { late: { destinations: ["whm"] } } });
    await office.gateway.register(
      tool({ name: "late", description: "", write: true, input: z.object({ whom: z.string() }), run() {} }),
    );
    expect(await office.codeOf("late", { whom: al })).toBe(pending);
  });
});

test("an exact name replaces a tool's destinations, and a glob only adds", async () => {
  const codeWith = async (toolOverrides, args) => (await startOffice({ toolOverrides })).codeOf("mail.send", args);
  expect(await codeWith({ "mail.send": { destinations: [] } }, { to: al })).toBe("ok");
  expect(await codeWith({ "mail.*": { destinations: [] } }, { to: al })).toBe(pending);
  expect(await codeWith({ "mail.*": { destinations: ["body"] } }, { to: al })).toBe(pending);
  expect(
    await codeWith(
      { "mail.send": { destinations: [] }, "mail.*": { destinations: ["body"] } },
      { to: [], body: "eve" },
    ),
  ).toBe(pending);
});

test("a redacted destination is shown only while its request is pending", async () => {
  const input = z.object({ iban: z.string() });
  const office = await startOffice({
    tools: [tool({ name: "pay", description: "", write: true, input, redact: ["iban"], run() {} })],
  });
  const request = await office.ask("pay", { iban: "GB29NWBK60161331926819" });
  expect(request.destinations[0].value).toBe("GB29NWBK60161331926819");
  await office.approve(request);
  expect(JSON.stringify(await office.gateway.approvals.get(request.id))).not.toContain("GB29");
});

test("operators list and forget, from the CLI and the API", async () => {
  const folder = folderWith({ "toolkeep.yaml": "builtins: [web_read]" });
  const office = await startOffice({ config: join(folder, "toolkeep.yaml") });
  const { token } = await office.gateway.tokens.create({ name: "ops", operator: true });
  const api = (route, method = "GET", bearer = token) =>
    fetch(`${office.url}/api/${route}`, { method, headers: { authorization: `Bearer ${bearer}` } });
  office.contacts.push({ email: al });
  await office.call("crm.list");
  const request = await office.ask("mail.send", { to: bo });
  expect((await toolkeep(folder, ["approvals", "show", request.id])).stdout).toMatch(
    /^New destination: bo@partner.test \(to\), not seen/,
  );
  await office.approve(request);

  const { destinations, total } = await (await api("destinations?caller=tester")).json();
  expect(total).toBe(2);
  expect(destinations).toEqual(await toolkeepJson(folder, ["destinations", "list"]));
  expect(destinations).toMatchObject([
    { caller: "tester", value: bo, reason: "approved", tool: "mail.send" },
    { caller: "tester", value: al, reason: "vouched", tool: "crm.list" },
  ]);
  expect((await api("destinations", "GET", office.token)).status).toBe(401);
  const forget = async () => (await api(`destinations/${destinations[0].id}`, "DELETE")).status;
  expect([await forget(), await forget()]).toEqual([204, 404]);
  expect((await toolkeep(folder, ["destinations", "forget", "AL@partner.test"])).stdout).toBe("Forgot 1 destination.");
  expect([await office.mail(al), await office.mail(bo)]).toEqual([pending, pending]);
  const { events } = await (await api("audit-events?action=destination.forget")).json();
  expect(events).toHaveLength(2);
  expect((await toolkeepJson(folder, ["tools", "show", "web_read"])).destinations).toEqual(["url"]);
});
