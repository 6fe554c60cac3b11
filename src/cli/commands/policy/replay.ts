import { Command } from "commander";
import { escapeInvisible } from "../../../lib/invisible.ts";
import type { Replayed } from "../../../ops/policy/replay.ts";
import type { ReplayTotals } from "../../../ops/policy/report.ts";
import { duration, jsonOption } from "../../arguments.ts";
import { withCore } from "../../open.ts";
import { sayAll } from "../../output.ts";

export const policyReplay: Command = new Command("replay")
  .description("decide the audit trail's calls again under this config, and list those that would go otherwise")
  .option("--since <time>", "only calls this recent, such as 7d (default: all)", duration)
  .addOption(jsonOption())
  .action(({ since, json }: { since?: number; json?: boolean }, command: Command) =>
    withCore(command, async (core) => {
      const { catalogueUnder } = await import("../../../ops/policy/draft.ts");
      const { Replay } = await import("../../../ops/policy/replay.ts");
      const { counted, noTotals } = await import("../../../ops/policy/report.ts");
      const { store, directory, config } = core;
      const replay = new Replay({
        store,
        directory,
        settings: config.settings,
        catalogue: await catalogueUnder(config, core),
      });
      const totals = noTotals();
      const calls = counted(replay.since(since ? new Date(Date.now() - since) : undefined), totals);
      await sayAll((json ? jsonLines : textLines)(calls, totals));
    }),
  );

/** One JSON object. `changed` comes first, so that it need not be held until the totals are known. */
async function* jsonLines(calls: AsyncIterable<Replayed>, totals: ReplayTotals): AsyncGenerator<string> {
  yield '{\n  "changed": [';
  let last: string | undefined;
  for await (const call of calls) {
    if ("reason" in call) continue;
    if (last) yield `${last},`;
    last = `    ${escapeInvisible(JSON.stringify(call))}`;
  }
  if (last) yield last;
  yield "  ],";
  yield* JSON.stringify(totals, null, 2).split("\n").slice(1).map(escapeInvisible);
}

async function* textLines(calls: AsyncIterable<Replayed>, totals: ReplayTotals): AsyncGenerator<string> {
  for await (const call of calls) {
    const verdict =
      "reason" in call
        ? `undecidable (${call.reason})`
        : `${call.was} -> ${call.now}${call.rules.length > 0 ? ` (${call.rules.join(", ")})` : ""}`;
    yield escapeInvisible([call.id, call.at, call.caller, call.tool, verdict].join("  "));
  }
  yield `Calls: ${totals.calls}. Changed: ${totals.changed_count}. Undecidable: ${totals.undecidable}.`;
  for (const { reason, calls: count, message } of totals.reasons) yield `  ${count} ${reason}: ${message}`;
}
