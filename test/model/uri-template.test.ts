import { UriTemplate } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { expect, test } from "vitest";
import { uriMatcher } from "../../src/lib/uri-template.ts";

test("a template gives the variables that the SDK's own matching gives", () => {
  const literal = fc.constantFrom("a", "/", ",", "-", ".", "é", " ", "&", "a/é", "}");
  const expression = fc.constantFrom("{N}", "{N*}", "{+N}", "{#N}", "{.N}", "{/N}", "{/N*}", "{?N,q}", "{&N}", "{N,q}");
  const value = fc.string({ unit: fc.constantFrom(..."aaab,/-.é&\n"), minLength: 1, maxLength: 4 });
  let matched = 0;
  const agrees = fc.property(
    fc.array(fc.tuple(fc.oneof(literal, expression), value, fc.boolean()), { minLength: 1, maxLength: 5 }),
    (parts) => {
      const template = parts.map(([part], index) => part.replace("N", `v${index}`)).join("");
      const filled = parts.map(([part, text, isEncoded], index) => {
        if (!part.startsWith("{")) return isEncoded ? encodeURI(part).replace("%7D", "}") : part;
        if (part[1] === "?") return `?v${index}=${text}&q=${text}`;
        return part[1] === "&" ? `&v${index}=${text}` : (/[./]/.exec(part)?.[0] ?? "") + text;
      });
      const theirs = new UriTemplate(template).match(filled.join(""));
      if (theirs) matched++;
      const expected = theirs && Object.fromEntries(Object.entries(theirs).map(([name, one]) => [name, String(one)]));
      expect(uriMatcher(template)(filled.join("")), template).toEqual(expected ?? undefined);
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: Number(process.env.RUNS ?? 3000) });
  expect(matched).toBeGreaterThan(1000);
});

test("a template that would make a RegExp backtrack for ever is decided", () => {
  const match = uriMatcher(`x://${Array.from({ length: 30 }, (_, index) => `{+v${index}}`).join("-")}!`);
  expect(match(`x://${"a-".repeat(1000)}`)).toBeUndefined();
  expect(match(`x://${"a-".repeat(1000)}b!`)).toMatchObject({ v28: "a", v29: "b" });
});

test("a broken template matches nothing", () => {
  expect(uriMatcher("x://{a}/{b")("x://1/{b")).toBeUndefined();
});
