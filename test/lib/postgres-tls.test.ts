import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { trustsAnyCertificate } from "../../src/lib/postgres/tls.ts";
import { folderWith } from "../support/gateway.ts";

beforeEach(() => void vi.stubEnv("HOME", folderWith()));
afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["postgres://db.example.com/a", "", true],
  ["postgres://db.example.com/a", "require", true],
  ["postgres://db.example.com/a?ssl=no-verify", "", true],
  ["postgres:///a?host=db.example.com", "", true],
  ["postgres://localhost/a?sslmode=require", "", true],
  ["postgres://db.example.com/a", "verify-full", false],
  ["postgres://db.example.com/a?sslmode=disable", "", false],
  ["postgres://db.example.com/a?sslmode=require&sslrootcert=ca.crt", "", false],
  ["postgres://127.0.0.1/a", "", false],
  ["postgres:///a?host=/run/postgresql", "", false],
  ["/var/lib/toolkeep.db", "", false],
])("%s with PGSSLMODE=%s trusts any certificate: %s", (url, mode, trusts) => {
  vi.stubEnv("PGSSLMODE", mode);
  expect(trustsAnyCertificate(url)).toBe(trusts);
});
