import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "dotenv";
import { execa } from "execa";
import { onTestFinished } from "vitest";

export const shippedPath = (name: string) => fileURLToPath(new URL(`../../deploy/${name}`, import.meta.url));
export const shipped = (name: string) => readFileSync(shippedPath(name), "utf8");

/** The variables of an `.env.example`, with its secrets filled in. */
export function filledIn(name: string) {
  const example = Object.entries(parse(shipped(name)));
  return Object.fromEntries(example.map(([key, value]) => [key, value || key.toLowerCase().padEnd(32, "0")]));
}

/** The Compose project as docker-compose resolves it, which needs no engine. */
export async function composeProject(variables: object = {}, ...overrides: string[]) {
  const files = ["compose.yaml", ...overrides].flatMap((file) => ["--file", shippedPath(`compose/${file}`)]);
  const env = { ...filledIn("compose/.env.example"), ...variables };
  return JSON.parse((await execa("docker-compose", [...files, "config", "--format", "json"], { env })).stdout);
}

/** Runs a server until the test ends. */
export function background(program: string, args: string[], options = {}) {
  const server = execa(program, args, { killSignal: "SIGKILL", ...options });
  const ended = server.catch(() => undefined);
  onTestFinished(async () => {
    server.kill();
    await ended;
  });
  return server;
}
