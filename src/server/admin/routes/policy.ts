import { Hono } from "hono";
import ms, { type StringValue } from "ms";
import PQueue from "p-queue";
import { z } from "zod";
import { editConfig } from "../../../config/edit.ts";
import { ConfigError, ConfigFile } from "../../../config/file.ts";
import type { Config } from "../../../config/load.ts";
import { RulesDraft, rulesPath, rulesText, yamlText } from "../../../config/rules-draft.ts";
import type { RuleSettings } from "../../../config/sections/rules.ts";
import { auditFeature } from "../../../features/audit/audit.ts";
import { needs } from "../../../features/needs.ts";
import { type AdminEnv, bodyOf, jsonObject } from "../../../features/routes.ts";
import { ToolError } from "../../../model/errors.ts";
import { tiers } from "../../../model/principal.ts";
import { describeProblem } from "../../../ops/overrides.ts";
import { catalogueUnder, refuseBadRules } from "../../../ops/policy/draft.ts";
import { type Change, counted, maxListed, noTotals, type ReplayTotals } from "../../../ops/policy/report.ts";
import { type Actor, recordEvent } from "../../../store/events.ts";
import type { AdminParts } from "../parts.ts";
import { requireInForce } from "../reload.ts";

export interface PolicyRecord {
  /** The rules in force. */
  rules: RuleSettings[];
  /** The rules as the file has them, which are those in force unless there is a `problem`. */
  yaml: string;
  editable: boolean;
  /** Why the file is not in force. */
  problem: string | null;
}

export type ReplayRecord = ReplayTotals & { changed: Change[] };

const yaml = z.string().max(200_000);
const editBody = z.strictObject({ yaml, expected: yaml.optional() });
const checkBody = z.strictObject({
  tool: z.string(),
  arguments: jsonObject.optional(),
  roles: z.array(z.string()).optional(),
  tier: z.enum(tiers).nullish(),
  email: z.string().optional(),
  groups: z.array(z.string()).optional(),
  yaml: yaml.optional(),
});
const since = z.string().transform((text, context) => {
  const isTime = z.iso.datetime({ offset: true }).safeParse(text).success;
  const length = /^\d.{0,20}[a-z]$/i.test(text) ? ms(text as StringValue) : undefined;
  if (isTime || length) return new Date(length ? Date.now() - length : text);
  context.addIssue("must be a length of time, such as 7d, or an ISO 8601 time");
  return z.NEVER;
});
const replayBody = z.strictObject({ since: since.nullish(), yaml: yaml.optional() });

export function policyRoutes(parts: AdminParts): Hono<AdminEnv> {
  const { settings, registry, store, directory, log } = parts;
  const edits = new PQueue({ concurrency: 1 });
  const replays = new PQueue({ concurrency: 1 });

  /** The config file's rules, unless it is not YAML just now, or code gives the rules in its place. */
  async function writtenRules(): Promise<string | undefined> {
    const { file, locate, settings } = parts.config;
    if (!file || (settings.policy.rules.length > 0 && locate(rulesPath).startsWith("createGateway"))) return undefined;
    try {
      return rulesText(await ConfigFile.read(file));
    } catch (error) {
      if (error instanceof ConfigError) return undefined;
      throw error;
    }
  }

  async function policy(): Promise<PolicyRecord> {
    const { rules } = settings().policy;
    const written = await writtenRules();
    const text = written ?? (rules.length > 0 ? yamlText(rules) : "");
    const inForce = registry.catalogue.overrideProblems
      .filter(({ rule, kind }) => rule && kind !== "idle")
      .map((problem) => describeProblem(parts.config, problem));
    const problem = parts.configWatch?.problem ?? (inForce.join("\n") || null);
    return { rules, yaml: text, editable: written !== undefined, problem };
  }

  async function configWith(draft: string | undefined): Promise<Config> {
    return draft === undefined ? parts.config : new RulesDraft(draft, (await policy()).yaml).appliedTo(parts.config);
  }

  async function save({ yaml: text, expected }: z.output<typeof editBody>, actor: Actor): Promise<void> {
    const { file } = parts.config;
    const before = await policy();
    if (!file || !before.editable) {
      const why = before.problem ?? "This gateway's rules do not come from a config file.";
      throw new ToolError("INVALID_INPUT", `The rules cannot be edited here. ${why}`);
    }
    if (expected !== undefined && expected !== before.yaml)
      throw new ToolError("ALREADY_EXISTS", "The rules have been changed meanwhile, so nothing was saved.");
    const draft = new RulesDraft(text, before.yaml);
    refuseBadRules(await draft.appliedTo(parts.config), registry);
    const { rules } = (await editConfig(file, (editor) => editor.setNode(rulesPath, draft.node))).settings.policy;
    log.info(`${actor.name} changed the policy's rules.`);
    const details = JSON.parse(parts.secrets.scrubJson(JSON.stringify(differences(before.rules, rules))));
    await recordEvent(store.db, actor, "policy.set", "policy.rules", details);
    await parts.configWatch?.reload();
    await requireInForce(() => JSON.stringify(settings().policy.rules) === JSON.stringify(rules));
  }

  async function replay(config: Config, from: Date | undefined, isUnwanted: () => boolean): Promise<ReplayRecord> {
    await parts.features.get(auditFeature).trail.flush();
    const catalogue = await catalogueUnder(config, parts);
    const { Replay } = await import("../../../ops/policy/replay.ts");
    const calls = new Replay({ store, directory, catalogue, settings: config.settings }).since(from, isUnwanted);
    const totals = noTotals();
    const changed: Change[] = [];
    for await (const call of counted(calls, totals))
      if ("now" in call && changed.length < maxListed) changed.push(call);
    if (isUnwanted()) throw new ToolError("UPSTREAM_ERROR", "The replay was stopped before its end.");
    return { ...totals, changed };
  }

  return new Hono<AdminEnv>()
    .get("/", needs("manage", "audit"), async (c) => c.json(await policy()))
    .put("/", needs("manage"), async (c) => {
      const body = bodyOf(c, editBody);
      await edits.add(() => save(body, c.var.actor));
      return c.json(await policy());
    })
    .post("/check", needs("manage", "audit"), async (c) => {
      const { yaml: draft, tier, ...trial } = bodyOf(c, checkBody);
      const config = await configWith(draft);
      const catalogue = await catalogueUnder(config, parts);
      const { checkCall } = await import("../../../ops/policy/check.ts");
      return c.json(await checkCall({ ...trial, tier: tier ?? undefined }, catalogue, config.settings));
    })
    .post("/replay", needs("audit"), async (c) => {
      const body = bodyOf(c, replayBody);
      const config = await configWith(body.yaml);
      const isUnwanted = (): boolean => parts.closing.aborted || c.env.outgoing.destroyed;
      return c.json(await replays.add(() => replay(config, body.since ?? undefined, isUnwanted)));
    });
}

/** For the trail: each rule that is new or changed, whole, and the names of those that are gone. */
function differences(before: readonly RuleSettings[], after: readonly RuleSettings[]): object {
  const texts = new Set(before.map((rule) => JSON.stringify(rule)));
  return {
    set: after.filter((rule) => !texts.has(JSON.stringify(rule))),
    removed: before.flatMap(({ name }) => (after.some((rule) => rule.name === name) ? [] : name)),
  };
}
