import { fileURLToPath } from "node:url";
import { defineConfig, type ViteUserConfig } from "vitest/config";

const source = fileURLToPath(new URL("src/", import.meta.url));
const loader = new URL("test/support/register.js", import.meta.url).href;

const project = (name: string, files: { include: string[]; exclude?: string[] }): ViteUserConfig => ({
  resolve: {
    alias: [
      { find: /^toolkeep$/, replacement: `${source}index.ts` },
      { find: /^toolkeep\/([\w-]+)$/, replacement: `${source}adapters/$1.ts` },
    ],
  },
  test: {
    name,
    ...files,
    // Worker threads inherit it, and so run from source too. Node 26 deprecates the only kind of hook that Node 20 has.
    execArgv: ["--import", loader, "--disable-warning=DEP0205"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 15_000 } },
  },
});

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    onConsoleLog: (line) => !line.includes("oidc-provider "),
    // Most tests wait on sockets and processes, so the default of one worker leaves a two-core machine idle.
    maxWorkers: "100%",
    projects: [
      project("unit", { include: ["test/**/*.test.ts"], exclude: ["test/integration/**", "test/clients/**"] }),
      project("integration", { include: ["test/integration/**/*.test.ts"] }),
    ],
  },
});
