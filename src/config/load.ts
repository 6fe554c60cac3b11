import { dirname, join, resolve } from "node:path";
import type { z } from "zod";
import { isJsonObject, type JsonObject } from "../lib/json.ts";
import { didYouMean } from "../lib/suggest.ts";
import { mustBeType } from "../model/schema/issues.ts";
import { readVariables } from "./dotenv.ts";
import { ConfigError, ConfigFile } from "./file.ts";
import { type ConfigIssue, type DisabledSection, type KeyPath, Normalizer } from "./normalize.ts";
import { type ProxySettings, proxySecrets, proxySettings } from "./proxy.ts";
import { keyVariableOf } from "./sections/agent.ts";
import { fileKey, type Settings, type SettingsInput, settingsSchema } from "./settings.ts";

export interface Config {
  readonly settings: Settings;
  /** The config file's absolute path, if there is one. */
  readonly file?: string;
  /** What relative paths start from: the file's folder, else the working one. */
  readonly folder: string;
  /** `store.url`, with its default. */
  readonly storeUrl: string;
  /** The company's proxy, if the environment or `.env` names one. */
  readonly proxy?: ProxySettings;
  readonly off: readonly DisabledSection[];
  /** The credentials among the settings. */
  readonly secrets: readonly string[];
  /** Says where a setting was written, as a message about it begins: `toolkeep.yaml:4:3 tool_overrides.refund`. */
  locate(path: KeyPath): string;
}

/** The agent settings that an agent function replaces. */
const modelKeys = /^agent\.(provider|model|baseUrl|apiKey)$/;

/** Reads a config file, options in code, or both, code winning. Throws a `ConfigError` that lists every problem. */
export async function loadConfig(path: string | undefined, options: SettingsInput = {}): Promise<Config> {
  return configFrom(path === undefined ? undefined : await ConfigFile.read(path), options);
}

export async function configFrom(file: ConfigFile | undefined, options: SettingsInput = {}): Promise<Config> {
  const folder = file ? dirname(resolve(file.path)) : process.cwd();
  const variables = file ? await readVariables(envFileIn(folder)) : process.env;
  const fromCode = new Normalizer(process.cwd());
  const given = fromCode.read(settingsSchema, options);
  const isInCode = (path: KeyPath): boolean =>
    (path[0] !== "tools" && path[0] !== "middleware" && fromCode.places.has(JSON.stringify(path))) ||
    (options.agent?.run !== undefined && modelKeys.test(path.join(".")));
  const fromFile = new Normalizer(folder, { variables, textAt: (path) => file?.textAt(path), isInCode });
  const written = fromFile.read(settingsSchema, file?.value);
  const tools = [written.tools ?? [], given.tools ?? []].flat();
  const middleware = [written.middleware ?? [], given.middleware ?? []].flat();
  const parsed = settingsSchema.safeParse({ ...merge(written, given), tools, middleware }, { error: wording });

  for (const { path, message } of parsed.error?.issues ?? []) {
    const author = file && !fromCode.places.has(JSON.stringify(path)) ? fromFile : fromCode;
    const place = placeOf(path as KeyPath, author, author === fromFile ? fileKey : String);
    // A value with an unset variable is wrong for that reason alone.
    if (!author.problems.some((problem) => problem.key === undefined && String(problem.path) === String(place))) {
      author.problems.push({ path: place, message });
    }
  }
  const lines = [
    ...fromFile.problems.map((problem) => `${file?.locate(problem)} ${describe(problem)}`),
    ...fromCode.problems.map((problem) => `createGateway: ${describe(problem)}`),
  ];
  if (!parsed.success || lines.length > 0) throw new ConfigError(lines.join("\n"), { issues: fromFile.problems });

  const settings = parsed.data;
  const { agent } = settings;
  if (agent) agent.apiKey ||= variables[keyVariableOf(agent) ?? ""];
  const proxy = proxySettings(variables);
  return {
    settings,
    proxy,
    file: file && resolve(file.path),
    folder,
    storeUrl: settings.store.url ?? (file ? join(folder, ".toolkeep", "toolkeep.db") : ":memory:"),
    off: fromFile.off,
    locate(path) {
      const inFile = fromCode.places.has(JSON.stringify(path)) ? undefined : fromFile.places.get(JSON.stringify(path));
      if (!inFile) return `createGateway: ${pathText(path)}`;
      return `${file?.locate({ path: inFile.slice(0, -1), key: String(inFile.at(-1)), message: "" })} ${pathText(inFile)}`;
    },
    secrets: [...fromFile.secrets, ...fromCode.secrets, ...proxySecrets(proxy)].concat(agent?.apiKey || []),
  };
}

export function envFileIn(folder: string): string {
  return join(folder, ".env");
}

/** Maps merge key by key. Anything else, a list too, is replaced. */
function merge(under: JsonObject, over: JsonObject): JsonObject {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = under[key];
    return [key, isJsonObject(below) && isJsonObject(value) ? merge(below, value) : value];
  });
  return { ...under, ...Object.fromEntries(entries) };
}

/** Where a setting was written, or would be if it is missing. */
function placeOf(path: KeyPath, author: Normalizer, spell: (option: string) => string): KeyPath {
  const written = author.places.get(JSON.stringify(path));
  if (written || path.length === 0) return written ?? [];
  return [...placeOf(path.slice(0, -1), author, spell), spell(String(path.at(-1)))];
}

function describe({ path, message }: ConfigIssue): string {
  return path.length > 0 ? `${pathText(path)}: ${message}` : message;
}

function pathText(path: KeyPath): string {
  const steps = path.map((step) =>
    typeof step === "number" ? `[${step}]` : `.${/^\w+$/.test(step) ? step : JSON.stringify(step)}`,
  );
  return steps.join("").slice(1);
}

/** Messages for Zod's commonest issues. Only an enum's value is quoted, since another value may be a secret. */
function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined && issue.code !== "custom") return "is required";
  const unit = "origin" in issue && issue.origin === "string" ? " characters long" : "";
  switch (issue.code) {
    case "invalid_type":
      return mustBeType([
        { int: "whole number", array: "list", object: "map", record: "map" }[String(issue.expected)] ?? issue.expected,
      ]);
    case "invalid_value": {
      const choices = issue.values.map(String);
      return `${JSON.stringify(issue.input)} is not one of ${choices.join(", ")}${didYouMean(String(issue.input), choices)}`;
    }
    case "too_small":
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}${unit}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}${unit}`;
    default:
      return undefined;
  }
}
