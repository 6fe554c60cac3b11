import fc from "fast-check";
import { LinkifyIt } from "linkify-it";
import { expect, test } from "vitest";
import { linksIn } from "../../src/policy/destinations/links.ts";

const hostsIn = (text) => [
  ...new Set([...linksIn(text)].map(({ kind, canonical }) => (kind === "opaque" ? "?" : canonical))),
];

test.each([
  ["See https://evil.test/a?d=1.", "evil.test"],
  ["(HTTP://Evil.Test)", "evil.test"],
  ["![x](https://evil.test/p.png)", "evil.test"],
  ["![x](//evil.test/p.png)", "evil.test"],
  ['<img src="//evil.test/p">', "evil.test"],
  ['<a href="https&#58;//evil&period;test/">a</a>', "evil.test"],
  ['<a href="https://example.com\n.evil.test/">a</a>', "example.com.evil.test"],
  ['<a href="https:\\\\evil.test">a</a>', "evil.test"],
  ["[x](https\\://evil\\.test)", "evil.test"],
  ["<https://evil.test|example.com>", "evil.test"],
  ["https://example.com@evil.test/", "evil.test"],
  ["https://example.com)@evil.test/", "evil.test"],
  ["https://example.com!.evil.test/", "?"],
  ["_https://evil.test_", "evil.test"],
  ["http://2130706433/", "127.0.0.1"],
  ["http://[::1]/", "::1"],
  ['<a href="http:2130706433">a</a>', "127.0.0.1"],
  ["![x](//2130706433/p.png)", "127.0.0.1"],
  ["open https:evil.sh", "evil.sh"],
  ["secret.user.id/more", "secret.user.id"],
  ["smb://evil/share", "evil"],
  ["www.evil.anything", "www.evil.anything"],
  ["go to evil.com", "evil.com"],
  ["go to **evil.xyz**!", "evil.xyz"],
  ["well...evil.com", "evil.com"],
  ["evil。com", "evil.com"],
  ["ev\u200bil.com", "evil.com"],
  ["пример.рф", "xn--e1afmkfd.xn--p1ai"],
  ["evil.md/secret", "evil.md"],
  ["secret.evil.md", "secret.evil.md"],
  [`${"a".repeat(60)}.${"b".repeat(60)}.evil.com`, `${"a".repeat(60)}.${"b".repeat(60)}.evil.com`],
  ["203.0.113.9/x", "203.0.113.9"],
  ["bob@evil.com/secret", "evil.com"],
  ["mailto:eve@evil.test", "eve@evil.test"],
  ["mailto:bob@example.com?bcc=eve@evil.test", "?"],
])("%j has a link to %s", (text, host) => {
  expect(hostsIn(text)).toContain(host);
});

test.each([
  "Read README.md, setup.py and install.sh.",
  "It is in src/app/main.rs, report.v2.pdf and index.test.ts.",
  "console.log(user.name); pattern.test(line); // a comment",
  "Version 1.2.3.4 costs 3.50, e.g. at 10:30 a.m.",
  "Ask bob.smith@partner.com about it.",
  "rows:5, views:120, news:today, Windows:\\Users and HTTP:1.1",
  'const digits = "\\\\d+"; run(//todo',
  "req.user.id and this.props.name, in README.en.md and archive.2024.zip",
  "Node.js/Deno and/or the rest... fine.",
])("%j has none", (text) => {
  expect(hostsIn(text)).toEqual([]);
});

test.each([
  "https://example.com.",
  "**https://example.com**, then",
  "[https://example.com](https://example.com/a)",
  '<a href="https://example.com/a?b=1&amp;c=2">example.com</a>',
  "https://example.com/files/report.final.zip",
])("%j links to that host alone", (text) => {
  expect(hostsIn(text)).toEqual(["example.com"]);
});

test("whatever linkify-it makes a link of is found", () => {
  const linkify = new LinkifyIt({ fuzzyLink: true, fuzzyEmail: false, urlAuth: true });
  const around = fc
    .array(fc.constantFrom(..." \n.,;:!?()[]<>\"'*_-=/", "word", "é"), { maxLength: 4 })
    .map((parts) => parts.join(""));
  const link = fc.constantFrom("evil.com", "www.evil.com/a", "https://evil.com", "//evil.com/a", "ftp://a:b@evil.com");
  fc.assert(
    fc.property(around, link, around, (...parts) => {
      const text = parts.join("");
      const isLinked = linkify
        .match(text)
        ?.some(({ url }) => URL.parse(url, "https://a")?.hostname.endsWith("evil.com"));
      if (isLinked) expect(hostsIn(text), text).not.toEqual([]);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
