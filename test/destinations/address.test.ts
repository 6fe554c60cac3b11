import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addressesIn } from "../../src/policy/destinations/address.ts";
import { listedIn } from "../../src/policy/destinations/listed.ts";

const isListed = listedIn(
  [
    "*@example.com",
    "boss@partner.test",
    "*.example.com",
    "example.com",
    "GB29 NWBK 6016 1331 9268 19",
    "+1 555 010 0000",
    "team-*",
    "Acme Ltd",
    "*@bücher.example",
  ],
  ["10.1.0.0/16", "api.partner.test:8443"],
);
const isKnown = (text, isUrlField = false) => addressesIn(text, isUrlField).every(isListed);

describe("a value is compared as its receiver would read it", () => {
  test.each([
    "bob@example.com",
    " BOB@Example.COM ",
    "bob@example.com.",
    "bob+news@example.com",
    "mailto:bob@example.com",
    "Bob Smith <bob@example.com>",
    '"Smith, Bob" <bob@example.com>, Boss <BOSS@partner.test>',
    '"bob@example.com" <bob@example.com>',
    "bob@example.com (Bob)",
    "a@example.com,b@example.com; c@example.com d@example.com",
    "Team: a@example.com, b@example.com;",
    "a@xn--bcher-kva.example",
    "a@Bücher.example",
    "gb29nwbk60161331926819",
    "GB29-NWBK-6016-1331-9268-19",
    "IBAN: GB29\u00a0NWBK 6016 1331 9268 19",
    "+1 (555) 010-0000",
    "tel:+15550100000",
    "https://example.com",
    "HTTPS://Docs.EXAMPLE.com.:8443/a?b=c,d#e",
    "https://evil.test@example.com/",
    "docs.example.com/page",
    "https://example.com/a, https://docs.example.com/b",
    "http://10.1.2.3/",
    "http://0x0a.1.2.3/",
    "https://api.partner.test:8443/",
    "TEAM-red",
    "acme ltd",
  ])("%j is known", (text) => {
    expect(addressesIn(text).length).toBeGreaterThan(0);
    expect(isKnown(text)).toBe(true);
  });

  test.each([
    "bob@example.com.evil.test",
    "bob@evilexample.com",
    "bob@mail.example.com",
    "bob@exаmple.com",
    "bob@xn--exmple-4nf.com",
    "bob@ｅxample.com",
    "bos\u017f@partner.test",
    "boss+x@partner.test",
    "bob@example.com <eve@evil.test>",
    '"bob@example.com" <eve@evil.test>',
    '"eve@evil.test" <bob@example.com>',
    "eve@evil.test <bob@example.com>",
    "<eve@evil.test> <bob@example.com>",
    "<eve><bob@example.com>",
    "bob@example.com (eve@evil.test)",
    "bob@example.com, eve@evil.test",
    "bob@example.com;eve@evil.test",
    "bob@example.com eve@evil.test",
    "bob@example.com|eve@evil.test",
    "bob@example.com，eve@evil.test",
    "Team: bob@example.com, eve@evil.test;",
    "bob@example.com, root",
    "bob@example.com\r\nBcc: eve@evil.test",
    "eve@evil.test\0@example.com",
    "bob@exam\u200bple.com",
    '"eve@evil.test"@example.com',
    "eve@evil.test@example.com",
    "eve%evil.test@example.com",
    "evil.test!eve@example.com",
    "=?utf-8?q?eve=40evil.test=3e?=@example.com",
    "=?utf-8?q?eve=40evil.test=2c?= <bob@example.com>",
    "eve＠evil.test <bob@example.com>",
    "<@evil.test:bob@example.com>",
    "evil.test/@example.com",
    "evil.test#@example.com",
    "mailto:bob@example.com?bcc=eve@evil.test",
    "eve at evil dot test",
    "https://example.com.evil.test/",
    "https://evilexample.com/",
    "https://example.com@evil.test/",
    "https://example.com:443@evil.test/",
    "https://example.com\\@evil.test/",
    "https://a@evil.test@example.com/",
    "https://evil.test/example.com",
    "https://evil.test#.example.com",
    "https://evil.test\\.example.com",
    "https://evil.test%2f.example.com",
    "https://exаmple.com/",
    "https://example.com/a,https://evil.test/b",
    "https://example.com/a evil.test",
    "https://example.com/@evil.test",
    "https://example.com\t.evil.test",
    "https:evil.test",
    "//evil.test",
    "javascript:fetch('//evil.test')",
    "http://10.2.0.1/",
    "http://localhost/",
    "https://api.partner.test/",
    "GB29NWBK60161331926818",
    "GB29NWBK60161331926819, US133000000121212121212",
    "+15550100001",
    "team-red, eve",
    "team-red eve",
    "team-red/../eve",
  ])("%j is not", (text) => {
    expect(isKnown(text)).toBe(false);
  });

  test("an @ in a URL's path is harmless in a field that takes only URLs", () => {
    expect(isKnown("https://example.com/@bob.smith", true)).toBe(true);
  });

  test("an approver is shown the real receiver", () => {
    const shown = (text) => addressesIn(text).map(({ value }) => value);
    expect(shown("The Boss <Eve@Evil.test>")).toEqual(["eve@evil.test"]);
    expect(shown("https://example.com@evil.test/a")).toEqual(["https://evil.test/a"]);
    expect(shown("https://exаmple.com/")).toEqual(["https://xn--exmple-4nf.com/"]);
    expect(shown("bob@exam\u200bple.com")).toEqual(["bob@exam\\u200bple.com"]);
  });

  test("no punctuation around a stranger's address hides it", () => {
    const filler = fc.array(fc.constantFrom(...'<>"(),;: \\@/#?[]', "bob@example.com", "https://example.com"), {
      maxLength: 6,
    });
    fc.assert(
      fc.property(filler, filler, (before, after) => {
        const text = `${before.join("")} eve@evil.test ${after.join("")}`;
        expect(isKnown(text), text).toBe(false);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});
