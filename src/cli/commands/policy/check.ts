import { Command } from "commander";
import type { JsonObject } from "../../../lib/json.ts";
import type { Gate } from "../../../model/decision.ts";
import type { Tier } from "../../../model/principal.ts";
import { jsonObject, jsonOption, tierOption } from "../../arguments.ts";
import { withCore } from "../../open.ts";
import { print, remark } from "../../output.ts";

interface Options {
  role?: string[];
  tier?: Tier;
  email?: string;
  group?: string[];
  json?: boolean;
}

const another = (value: string, before: string[] = []): string[] => [...before, value];

export const policyCheck: Command = new Command("check")
  .description("say what the policy would do with a call over MCP, without making it")
  .argument("<name>", "the tool, in either spelling")
  .argument("[json]", "its arguments", jsonObject)
  .option("--role <name>", "a role of the caller; may be repeated", another)
  .addOption(tierOption("the caller's tier (default: what its roles grant, or read_write if it has none)"))
  .option("--email <email>", "the caller's person, whose roles it has unless --role or --tier is given")
  .option("--group <name>", "a group of that person; may be repeated", another)
  .addOption(jsonOption())
  .action((tool: string, args: JsonObject | undefined, options: Options, command: Command) =>
    withCore(command, async (core) => {
      const { checkCall } = await import("../../../ops/policy/check.ts");
      const { catalogueUnder } = await import("../../../ops/policy/draft.ts");
      const { role: roles, tier, email, group: groups } = options;
      const trial = { tool, arguments: args, roles, tier, email, groups };
      const catalogue = await catalogueUnder(core.config, core);
      const { effect, rules, message, gates, notes } = await checkCall(trial, catalogue, core.settings());
      for (const note of notes) remark(note);
      const reasons = effect === "approve" ? gates.map(describeGate) : [rules.join(", "), message];
      const lines = reasons.flatMap((line) => (line ? `  ${line}` : []));
      await print(options, { effect, rules }, () => [effect, ...lines].join("\n"));
    }),
  );

function describeGate({ rule, approvers, quorum, message }: Gate): string {
  const who = `${quorum} of ${approvers?.join(" or ") ?? "those who can approve"}`;
  return `${rule}: ${who}. ${message ?? ""}`.trimEnd();
}
