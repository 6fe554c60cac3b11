import { Command } from "commander";
import { isToolError } from "../../../model/errors.ts";
import { jsonOption } from "../../arguments.ts";
import { withCore } from "../../open.ts";
import { print } from "../../output.ts";

export const policyTest: Command = new Command("test")
  .description("check a YAML list of calls against the effects that it expects; a failure exits with 1")
  .argument("<file>", "the cases")
  .addOption(jsonOption())
  .action(async (file: string, options: { json?: boolean }, command: Command) => {
    const { mismatch, readCases } = await import("../../../ops/policy/cases.ts");
    const cases = await readCases(file);
    await withCore(command, async (core) => {
      const { checkCall } = await import("../../../ops/policy/check.ts");
      const { catalogueUnder } = await import("../../../ops/policy/draft.ts");
      const catalogue = await catalogueUnder(core.config, core);
      const failures: { name: string; place: string; problem: string }[] = [];
      for (const each of cases) {
        const problem = await checkCall(each.call, catalogue, core.settings()).then(
          (verdict) => mismatch(each, verdict),
          (error: unknown) => (isToolError(error) ? error.message : Promise.reject(error)),
        );
        if (problem) failures.push({ name: each.name, place: each.place, problem });
      }
      if (failures.length > 0) process.exitCode = 1;
      const result = { passed: cases.length - failures.length, failed: failures.length, failures };
      await print(options, result, ({ passed, failed }) =>
        [
          ...failures.map(({ name, place, problem }) => `FAIL ${place} ${name}\n  ${problem}`),
          `${passed} passed, ${failed} failed.`,
        ].join("\n"),
      );
    });
  });
