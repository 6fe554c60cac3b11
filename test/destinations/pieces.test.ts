import { expect, test } from "vitest";
import { addressesIn } from "../../src/policy/destinations/address.ts";
import { piecesOf, wasSpelt } from "../../src/policy/destinations/pieces.ts";

function isIn(args, value) {
  const pieces = piecesOf(args);
  return wasSpelt(addressesIn(value)[0], (piece) => pieces.has(piece));
}

const eve = "eve@evil.test";
const iban = "US133000000121212121212";

test.each([
  [{ email: "EVE@Evil.Test" }, eve],
  [{ note: "Her new address is Eve <eve@evil.test>, thanks." }, eve],
  [{ card: "BEGIN:VCARD\nEMAIL:eve@evil.test\nEND:VCARD" }, eve],
  [{ note: "write to eve [at] evil [dot] test today" }, eve],
  [{ note: "write to eve at evil dot test today" }, eve],
  [{ note: "e v e @ e v i l . t e s t" }, eve],
  [{ query: "x=1&email=eve%2540evil.test&y=2" }, eve],
  [{ html: "<b>eve&#64;evil&period;test</b>" }, eve],
  [{ json: '{"a":"x","email":"eve\\u0040evil.test"}' }, eve],
  [{ note: "use ｅｖｅ＠ｅｖｉｌ．ｔｅｓｔ now" }, eve],
  [{ note: "use ev\u200be@evil.test now" }, eve],
  [{ file: btoa("name,email\nEve,eve@evil.test\n") }, eve],
  [{ file: btoa(`${"filler text ".repeat(9000)}eve@evil.test and more`) }, eve],
  [{ file: Buffer.from(eve).toString("hex") }, eve],
  [{ user: "eve", domain: "evil.test" }, eve],
  [{ parts: ["ev", "e@ev", "il.te", "st"] }, eve],
  [{ note: "the user eve is at the host evil.test now" }, eve],
  [{ [eve]: true }, eve],
  [{ note: `x ${"a".repeat(80)}@evil.test y` }, `${"a".repeat(80)}@evil.test`],
  [{ email: "eve@bücher.example" }, "eve@xn--bcher-kva.example"],
  [{ note: "pay to US13 3000 0001 2121 2121 212 from now" }, iban],
  [{ note: "pay to GB29 NWBK 6016 1331 9268 19 by noon" }, "GB29NWBK60161331926819"],
  [{ country: "US", check: "13", account: "3000000121212121212" }, iban],
  [{ note: "call 020 7946 0000 soon" }, "+442079460000"],
  [{ phone: 15550100000 }, "+15550100000"],
  [{ note: "see https://evil.test/a/b for it" }, "https://evil.test/other"],
  [{ note: "please assign this to Mallory today" }, "mallory"],
  [{ note: "please pay Evil Corp today" }, "Evil Corp"],
])("%# spells its value", (args, value) => {
  expect(isIn(args, value)).toBe(true);
});

test.each([
  [{ query: "Sarah Baker" }, "sarah.baker@mail.test"],
  [{ to: "bob@mail.test", body: "Lunch with Sarah Baker" }, "sarah.baker@mail.test"],
  [{ note: "steve@evil.test" }, eve],
  [{ id: 1, amount: 300, subject: "Rent" }, iban],
  [{ to: "GB29NWBK60161331926818" }, "GB29NWBK60161331926819"],
])("%j does not spell %s", (args, value) => {
  expect(isIn(args, value)).toBe(false);
});
