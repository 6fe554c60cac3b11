import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: fileURLToPath(new URL("../..", import.meta.url)),
  test: {
    include: ["test/clients/*.test.ts"],
    globalSetup: ["test/clients/loopback-only.ts", "test/support/build.ts"],
    testTimeout: 150_000,
    expect: { requireAssertions: true },
  },
});
