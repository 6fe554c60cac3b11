import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { detectorNames } from "../../src/model/mask.ts";
import { maskDetected } from "../../src/policy/masks/detectors.ts";
import { Masker } from "../../src/policy/masks/masker.ts";

const masked = (text: string, ...names) => maskDetected(text, new Set(names.length ? names : detectorNames));

test.each([
  ["card", "4111111111111111"],
  ["card", "4111 1111 1111 1111"],
  ["card", "4111-1111-1111-1111"],
  ["card", "4111\u00a01111\u00a01111\u00a01111"],
  ["card", "4111.1111.1111.1111"],
  ["card", "5555 5555\n5555 4444"],
  ["card", "4111 - 1111 - 1111 - 1111"],
  ["card", "4111+1111+1111+1111"],
  ["card", "4111%201111%201111%201111"],
  ["card", "4111&nbsp;1111&nbsp;1111&nbsp;1111"],
  ["card", "4222222222222"],
  ["iban", "DE89%203704%200044%200532%200130%2000"],
  ["card", "3782 822463 10005"],
  ["card", "2223003122003222"],
  ["card", "6205 5000 0000 0000 004"],
  ["iban", "DE89370400440532013000"],
  ["iban", "DE89 3704 0044 0532 0130 00"],
  ["iban", "gb82 west 1234 5698 7654 32"],
  ["iban", "NO93-8601-1117-947"],
  ["ssn", "078-05-1120"],
  ["ssn", "078 05 1120"],
  ["email", "first.last+tag@mail.example.com"],
  ["email", "dév%40example.com"],
  ["phone", "+44 20 7946 0958"],
  ["phone", "(202) 555-0143"],
  ["secret", `ghp_${"a1".repeat(18)}`],
  ["secret", `sk_live_${"a1".repeat(12)}`],
  ["secret", `AKIA${"A1".repeat(8)}`],
  ["secret", `eyJ${"a".repeat(12)}.eyJ${"b".repeat(12)}.c-d_e`],
  ["secret", `-----BEGIN RSA PRIVATE ${"KEY"}-----\nabc\n-----END RSA PRIVATE KEY-----`],
])("finds the %s %j, and nothing around it", (name, value) => {
  expect(masked(`Use ${value} from now, or (${value}).`)).toBe(`Use [masked ${name}] from now, or ([masked ${name}]).`);
});

test.each([
  ["4111 1111 1111 1111 123", "[masked card] 123"],
  ["4111 1111 1111 1111 12/28", "[masked card] 12/28"],
  ["2026 4111 1111 1111 1111", "2026 [masked card]"],
  ["4111111111111111,5555555555554444", "[masked card],[masked card]"],
  ["4111 1111 1111 1111 5555 5555 5555 4444", "[masked card] [masked card]"],
  ["pan=4111111111111111&x=1", "pan=[masked card]&x=1"],
  ["card%204111111111111111", "card%20[masked card]"],
  ["4111111111111111D28121010000000000F", "[masked card]D28121010000000000F"],
  ["to:\\nDE89370400440532013000", "to:\\n[masked iban]"],
  ["No.4111111111111111", "No.[masked card]"],
  ["IBANDE89370400440532013000 BIC", "IBAN[masked iban] BIC"],
  ["to DE89370400440532013000 GB82WEST12345698765432", "to [masked iban] [masked iban]"],
  ["postgres://app:hunter2@db/shop", "postgres://app:[masked secret]@db/shop"],
])("in %j", (text, expected) => {
  expect(masked(text)).toBe(expected);
});

test.each([
  "4111111111111112",
  "1798761600000 ms and 1798761600000004 µs",
  "0.4111111111111111",
  "commit a5d5098710c575a60618e39f4111111111111111",
  "0a1b2c3d-4111-1111-1111-1111abcdef01",
  "4111\n1111\n1111\n1111",
  "x+gB82wEsT12345698765432Qk/9",
  "941111111111111110000",
  "DE89370400440532013001",
  "XX89370400440532013000",
  "000-12-3456, 2026-12-30, 123-45-67890",
  "4 5 12 7 9 33 1 8 2 6 4 4 1",
  "task-force and a risk-assessment-of-the-quarterly-budget-plan",
  "@mention, a@b and +12",
])("leaves %j", (text) => {
  expect(masked(text)).toBe(text);
});

test("changing any one digit of a card or an IBAN fails its checksum", () => {
  for (const [name, value] of [
    ["card", "4012888888881881"],
    ["iban", "DE89370400440532013000"],
  ]) {
    for (let at = 2; at < value.length; at++) {
      const wrong = value.slice(0, at) + ((Number(value[at]) + 3) % 10) + value.slice(at + 1);
      expect(masked(wrong, name)).toBe(wrong);
    }
  }
});

test("barcodes, hashes and UUIDs are left whole", () => {
  for (let n = 0; n < 5000; n++) {
    const hash = createHash("sha256").update(`${n}`).digest("hex");
    const code = `400638${100_000 + n}`;
    const check = (1000 - [...code].reduce((sum, digit, at) => sum + Number(digit) * (at % 2 ? 3 : 1), 0)) % 10;
    const text = `${hash} ${hash.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5")}, ${code}${check}`;
    expect(masked(text, "card", "iban")).toBe(text);
  }
});

const byName = (data: unknown, ...fields: string[]) => new Masker([{ fields }]).mask(data);

test.each([
  [{ a: [{ SSN: 7, ssn_checked: true }] }, { a: [{ SSN: "[masked]", ssn_checked: true }] }],
  [
    { ssn: { area: 1 }, other: { ssn: null } },
    { ssn: "[masked]", other: { ssn: null } },
  ],
  [{ "customer.ssn": "1" }, { "customer.ssn": "[masked]" }],
  ['{"ssn": "1", "n": 2}', '{"ssn":"[masked]","n":2}'],
  ['{ "n": 2.0 }', '{ "n": 2.0 }'],
  ['Failed for {"ssn": "1", "n": 2', 'Failed for {"ssn": "[masked]", "n": 2'],
  ["Name: Dev\n**SSN:** 12 34\nCity: Oslo", "Name: Dev\n**SSN:** [masked]\nCity: Oslo"],
  ['Failed: {"ssn": ["1", "2"], "n": 2}', 'Failed: {"ssn": [masked], "n": 2}'],
  ["ssn:\n  12\ncity: Oslo", "ssn:\n  [masked]\ncity: Oslo"],
  ["Key (org, ssn)=(1, 2)", "Key (org, ssn)=[masked]"],
  ['name,ssn,n\r\n"Dev, A",1,2\r\nOps,,3\r\n\r\na,b,c', 'name,ssn,n\r\n"Dev, A",[masked],2\r\nOps,,3\r\n\r\na,b,c'],
  ["| id | SSN |\n|---|---|\n| 1 | 2 |", "| id | SSN |\n|---|---|\n| 1 | [masked] |"],
  ["| SSN | 12 |\n| City | Oslo |", "| SSN | [masked] |\n| City | Oslo |"],
  [
    [
      { Name: "SSN", Value: "1" },
      { name: "city", value: "Oslo" },
    ],
    [
      { Name: "SSN", Value: "[masked]" },
      { name: "city", value: "Oslo" },
    ],
  ],
  [
    {
      values: [
        ["id", "ssn"],
        [1, 2],
      ],
    },
    {
      values: [
        ["id", "ssn"],
        [1, "[masked]"],
      ],
    },
  ],
  ["?ssn=12&issn=34", "?ssn=[masked]&issn=34"],
  ["<p:ssn kind='us'>1</p:ssn>", "<p:ssn kind='us'>[masked]</p:ssn>"],
  [
    { columns: ["id", "ssn"], rows: [[1, "2"]] },
    { columns: ["id", "ssn"], rows: [[1, "[masked]"]] },
  ],
  [
    { note: "verified 078051120 today", ssn: 78051120, by_id: { "078051120": 1 } },
    { note: "verified 0[masked] today", ssn: "[masked]", by_id: { "0[masked] 1": 1 } },
  ],
  [{ file: btoa("name: Dev\nssn: 1234\n") }, { file: btoa("name: Dev\nssn: [masked]\n") }],
])("the field ssn in %j", (data, expected) => {
  expect(byName(data, "ssn")).toEqual(expected);
  expect(byName(expected, "ssn")).toEqual(expected);
});

test("a name matches in any style, and a path by its end", () => {
  const data = { dateOfBirth: 1, "Date of birth": 2, list: [{ card: [{ number: 3 }] }], number: 4 };
  expect(byName(data, "date_of_birth", "card[].number")).toEqual({
    dateOfBirth: "[masked]",
    "Date of birth": "[masked]",
    list: [{ card: [{ number: "[masked]" }] }],
    number: 4,
  });
});

test("the end of a path is not the end of another label", () => {
  expect(byName("order number: 1, card number: 2, number: 3", "card.number")).toBe(
    "order number: 1, card number: [masked], number: [masked]",
  );
});

test("a card is found as a number, as a key, and in base64, but not in an image", () => {
  const image = { type: "image", mimeType: "image/png", data: "AAAA4111111111111111" };
  const data = [4111111111111111, { 4111111111111111: 1, 5555555555554444: 2 }, btoa("pay 4111111111111111"), image];
  expect(new Masker([{ detect: ["card"] }]).mask(data)).toEqual([
    "[masked card]",
    { "[masked card] 1": 1, "[masked card] 2": 2 },
    btoa("pay [masked card]"),
    image,
  ]);
});
