import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { folderWith } from "../support/gateway.ts";
import { withNamespaces } from "./namespaces.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const installed = (path) => here(`node_modules/${path}`);
const node = process.execPath;
const platform = `${process.platform}-${process.arch}`;
const key = "key-of-the-mock";

const sdk = (name) => (printed, model, prompt) => ({
  files: { "project/toolkeep.mjs": printed, "project/agent.mjs": readFileSync(here(`programs/${name}.mjs`)) },
  command: [node, "agent.mjs", prompt],
  env: { OPENAI_API_KEY: key, OPENAI_BASE_URL: `${model}/v1`, OPENAI_AGENTS_DISABLE_TRACING: "1" },
  hasPackages: true,
});

/**
 * How each client runs one prompt. `printed` goes unchanged into the file that `connect` names. All else is what a user
 * gives besides: the model, and leave to call the gateway's tools without being asked. Paths are under the home folder.
 */
export const clients = {
  "claude-code": (printed, model, prompt) => ({
    files: { "project/.mcp.json": printed },
    command: [installed(`@anthropic-ai/claude-code-${platform}/claude`), "-p", prompt, "--allowedTools", "mcp__acme"],
    env: { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: model, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
  }),
  codex: async (printed, model, prompt) => ({
    files: { ".codex/config.toml": printed },
    command: [
      ...[node, installed("@openai/codex/bin/codex.js"), "exec", "--skip-git-repo-check", "--model", "mock"],
      ...["-c", 'model_provider="mock"', "-c", 'model_providers.mock.name="mock"'],
      ...["-c", `model_providers.mock.base_url="${await withNamespaces(model)}/v1"`],
      // Only for writes. Codex cancels any other call that is not marked as a read.
      ...["-c", 'mcp_servers.acme.tools.call_tool.approval_mode="approve"', prompt],
    ],
  }),
  gemini: (printed, model, prompt) => ({
    files: {
      "project/.gemini/settings.json": printed,
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
      }),
    },
    command: [node, installed("@google/gemini-cli/bundle/gemini.js"), "--yolo", "-m", "gemini-2.5-pro", "-p", prompt],
    env: { GEMINI_API_KEY: key, GOOGLE_GEMINI_BASE_URL: model, GEMINI_CLI_TRUST_WORKSPACE: "true" },
  }),
  opencode: (printed, model, prompt) => ({
    files: {
      "project/opencode.json": printed,
      ".config/opencode/opencode.json": JSON.stringify({
        provider: {
          mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${model}/v1` }, models: { mock: {} } },
        },
      }),
    },
    command: [installed(`opencode-${platform}/bin/opencode`), "run", "--pure", "--model", "mock/mock", prompt],
    env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" },
  }),
  "openai-agents": sdk("openai-agents"),
  langchain: sdk("langchain"),
};

/** Runs a client to its end, in a new home folder, with none of this process's environment. */
export async function runClient(name, { printed, modelUrl, prompt, signal }) {
  const { files, command, env, hasPackages } = await clients[name](printed, modelUrl, prompt);
  const home = folderWith({ "project/README.md": "", ...files });
  const cwd = join(home, "project");
  if (hasPackages) symlinkSync(installed(""), join(cwd, "node_modules"));
  return execa(command[0], command.slice(1), {
    cwd,
    env: { HOME: home, TMPDIR: folderWith(), PATH: `${dirname(node)}:/usr/bin:/bin`, ...env },
    extendEnv: false,
    stdin: "ignore",
    all: true,
    reject: false,
    timeout: 120_000,
    cancelSignal: signal,
  });
}
