import { z } from "zod";
import type { Settings } from "../../../config/settings.ts";
import { sourceTool, type ToolDefinition } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { maskValue } from "../../../policy/masks/masks.ts";
import type { KeptResults } from "../results/kept.ts";
import { outlineOf } from "../results/outline.ts";
import { pageOf } from "../results/page.ts";
import { textOf } from "../results/payload.ts";
import { matchedNothing, type Projector } from "../results/select.ts";
import { fits } from "../tokens.ts";
import { selectField } from "./fields.ts";

export function readResultTool(kept: KeptResults, projector: Projector, settings: () => Settings): ToolDefinition {
  return sourceTool(
    {
      name: "read_result",
      description: "Continue a cut result.",
      input: z.strictObject({ result_id: z.string(), select: selectField, offset: z.int().min(0).optional() }),
      async run({ result_id: resultId, select, offset = 0 }, ctx: CallContext) {
        const call = ctx.running;
        const { maxTokens: budget, keepSeconds } = settings().results;
        const result = await kept.read(ctx.caller, resultId).catch((err: unknown) => {
          ctx.log.error({ err }, "A kept result could not be read.");
          throw new ToolError("UPSTREAM_ERROR", "The store cannot give that result now. Try again later.");
        });
        if (!result) {
          const why = `Results are kept for at most ${keepSeconds} s.`;
          throw new ToolError("NOT_FOUND", `This caller has no result with that id. ${why}`);
        }
        // One caller may come back with fewer rights, as with an OAuth token of narrower scope.
        const tool = call.view.catalogue.find(result.tool);
        const refusal = tool && call.view.refusal(tool);
        if (refusal) throw new ToolError("FORBIDDEN", refusal);

        const whole = tool?.masks ? JSON.stringify(maskValue(tool, ctx.caller, JSON.parse(result.json))) : result.json;
        const json = select ? await projector.project(whole, select, ctx.caller) : whole;
        if (select && matchedNothing(json)) {
          ctx.note(`select found only null. The result has the shape ${outlineOf(JSON.parse(whole))}.`);
        }
        const data: unknown = JSON.parse(json);
        const isWhole = offset === 0 && (!call.invocation.isForModel || fits(textOf(data), budget));
        return isWhole ? data : pageOf(data, { resultId, select, offset, budget });
      },
    },
    { role: "meta" },
  );
}
