import { Hono } from "hono";
import PQueue from "p-queue";
import { z } from "zod";
import { type ConfigEditor, editConfig } from "../../../config/edit.ts";
import type { Config } from "../../../config/load.ts";
import type { ToolOverride } from "../../../config/sections/overrides.ts";
import { fileKey } from "../../../config/settings.ts";
import { needs } from "../../../features/needs.ts";
import { type AdminEnv, bodyOf } from "../../../features/routes.ts";
import { nameMatcher } from "../../../lib/glob.ts";
import { canonicalJson, isJsonObject } from "../../../lib/json.ts";
import { ToolError } from "../../../model/errors.ts";
import { fieldError } from "../../../model/field-error.ts";
import { hitlModes, risks } from "../../../model/gate.ts";
import { tiers } from "../../../model/principal.ts";
import { isManaged } from "../../../registry/records.ts";
import { recordEvent } from "../../../store/events.ts";
import { asFieldErrors } from "../config-issues.ts";
import type { AdminParts } from "../parts.ts";
import { requireInForce } from "../reload.ts";

const keys = z.strictObject({
  enabled: z.boolean().nullish(),
  tier: z.enum(tiers).nullish(),
  risk: z.enum(risks).nullish(),
  hitl_mode: z.enum(hitlModes).nullish(),
  when: z.string().nullish(),
  description: z.string().nullish(),
  timeout_s: z.number().nullish(),
  rate_limit: z.strictObject({ calls: z.number(), per_s: z.number() }).nullish(),
  select: z.string().nullish(),
  destinations: z.array(z.string()).nullish(),
  vouches: z.array(z.string()).nullish(),
  mask: z.partialRecord(z.enum(["fields", "detect", "except_roles"]), z.array(z.string().regex(/^[^$]*$/))).nullish(),
});

const patch = keys.extend({ expected: keys.optional() });

/** An override in the config file's words. In a change, null removes a key. */
export type OverrideKeys = z.output<typeof keys>;

export interface OverrideRecord {
  pattern: string;
  /** How many names it matches, of disabled tools too. */
  matches: number;
  /** Where it asks for approval of every call: the tools that can still run without it. Absent if none. */
  exempt?: string[];
  keys: OverrideKeys;
}

const section = "tool_overrides";

export function overrideRoutes(parts: AdminParts): Hono<AdminEnv> {
  const { settings, registry, log, store, secrets } = parts;
  const configFile = parts.config.file;

  function list(): OverrideRecord[] {
    return Object.entries(settings().toolOverrides).map(([pattern, override]) => ({
      pattern,
      matches: registry.catalogue.names.filter(nameMatcher([pattern])).length,
      exempt: exemptFrom(pattern, override),
      keys: inFileWords(override),
    }));
  }

  function exemptFrom(pattern: string, { risk, hitlMode, when }: ToolOverride): string[] | undefined {
    if (when !== undefined || (hitlMode ? hitlMode === "none" : risk !== "high")) return undefined;
    const matches = nameMatcher([pattern]);
    const exempt = registry.catalogue.tools.filter(
      (tool) => isManaged(tool) && matches(tool.name) && (tool.hitlMode === "none" || tool.when),
    );
    return exempt.length > 0 ? exempt.map(({ name }) => name) : undefined;
  }

  /** Edits take turns, so that each is checked against the one before it. */
  const turns = new PQueue({ concurrency: 1 });

  async function edit(
    pattern: string,
    record: () => Promise<void>,
    change: (editor: ConfigEditor) => void,
  ): Promise<void> {
    if (!configFile) throw new ToolError("INVALID_INPUT", "This gateway has no config file to edit.");
    const refuseIdleGuard = ({ settings: { toolOverrides } }: Config): void => {
      const override = Object.hasOwn(toolOverrides, pattern) ? toolOverrides[pattern] : undefined;
      const problem = override && registry.overrideFault(pattern, override);
      if (!problem) return;
      const isCause = (key: keyof ToolOverride): boolean =>
        registry.overrideFault(pattern, { ...override, [key]: undefined }) === undefined;
      // Without its only guard, an override with a mistyped name has no fault either.
      const matchesTool = registry.catalogue.names.some(nameMatcher([pattern]));
      const field = (matchesTool && (["when", "destinations"] as const).find(isCause)) || "pattern";
      throw fieldError(field, `The override was not saved: ${problem}`);
    };
    await turns.add(async () => {
      const config = await editConfig(configFile, change, refuseIdleGuard).catch(asFieldErrors([section, pattern]));
      const written = JSON.stringify(config.settings.toolOverrides);
      await record();
      await requireInForce(() => JSON.stringify(settings().toolOverrides) === written);
    });
  }

  /** Refuses to merge a change with keys that its author has not seen, in force or only in the file so far. */
  function requireUnchanged(editor: ConfigEditor, pattern: string, expected: OverrideKeys): void {
    const current = list().find((override) => override.pattern === pattern)?.keys ?? {};
    const inFile = Object.entries(editor.get([section, pattern]) ?? {});
    const hasUnseenKey = inFile.some(([key, value]) => value !== null && !Object.hasOwn(expected, key));
    if (!hasUnseenKey && canonicalJson(current) === canonicalJson(expected)) return;
    const what =
      Object.keys(expected).length === 0 ? "has an override already" : "has had its override changed meanwhile";
    throw new ToolError("ALREADY_EXISTS", `${JSON.stringify(pattern)} ${what}, so nothing was saved.`);
  }

  return new Hono<AdminEnv>()
    .get("/", needs("manage"), (c) => c.json(list()))
    .patch("/:pattern", needs("manage"), async (c) => {
      const [pattern, { expected, ...changes }] = [c.req.param("pattern"), bodyOf(c, patch)];
      const summary = `${c.var.operator.name} changed ${Object.keys(changes).join(", ")} in the override of ${JSON.stringify(pattern)}.`;
      const record = (): Promise<void> => {
        log.info(summary);
        const details = JSON.parse(secrets.scrubJson(JSON.stringify(changes)));
        return recordEvent(store.db, c.var.actor, "override.set", pattern, details);
      };
      await edit(pattern, record, (editor) => {
        if (expected) requireUnchanged(editor, pattern, expected);
        for (const [key, value] of Object.entries(changes)) {
          if (value === null) editor.remove([section, pattern, key]);
          else editor.set([section, pattern, key], typeof value === "string" ? unexpandable(value) : value);
        }
      });
      return c.json(list());
    })
    .delete("/:pattern", needs("manage"), async (c) => {
      const pattern = c.req.param("pattern");
      const record = (): Promise<void> => {
        log.info(`${c.var.operator.name} removed the override of ${JSON.stringify(pattern)}.`);
        return recordEvent(store.db, c.var.actor, "override.remove", pattern);
      };
      await edit(pattern, record, (editor) => {
        if (editor.get([section, pattern]) === undefined)
          throw new ToolError("NOT_FOUND", `The config file has no override of ${JSON.stringify(pattern)}.`);
        editor.remove([section, pattern]);
      });
      return c.body(null, 204);
    });
}

function inFileWords(options: ToolOverride): OverrideKeys {
  return Object.fromEntries(
    Object.entries(options).map(([key, value]) => [
      fileKey(key),
      isJsonObject(value) ? inFileWords(value as object) : value,
    ]),
  );
}

/** A description of `${DATABASE_URL}` must not read the environment. */
function unexpandable(text: string): string {
  return text.replaceAll("${", () => "$${");
}
