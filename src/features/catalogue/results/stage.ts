import type { Settings } from "../../../config/settings.ts";
import { content, isContent } from "../../../model/content.ts";
import { isToolError } from "../../../model/errors.ts";
import type { Invocation } from "../../../model/invocation.ts";
import { failure, failureOf, type Outcome, type Succeeded, success } from "../../../model/outcome.ts";
import type { Result } from "../../../model/result.ts";
import type { RunningCall, Stage } from "../../../pipeline/call.ts";
import { allFit, type Cap, cutFailure, cutResult, failureFits, partsOf } from "./cap.ts";
import type { KeptResults } from "./kept.ts";
import { replaceData, textOf } from "./payload.ts";
import type { Projector } from "./select.ts";
import { asAsked, byDefault, type SmallView } from "./small-view.ts";

/** Applies `select`, and cuts what a model reads to size. It stands outside `sanitize`, so all that it stores has been scrubbed. */
export function smallResults(kept: KeptResults, projector: Projector, settings: () => Settings): Stage {
  function consider(call: RunningCall, result: Result): Result | Promise<Result> {
    const { invocation } = call;
    const { outcome, info } = result;
    const shrunk = (small: Outcome): Result => result.withOutcome(small, { uncut: outcome });
    if (!invocation.isForModel) return outcome.ok && info.select ? shrink(call, result, outcome).then(shrunk) : result;
    // The readers of resources and prompts have a colon in their names, and results of a shape that MCP fixes.
    if (invocation.tool.name.includes(":")) return result;
    const { maxTokens } = settings().results;
    if (!outcome.ok) {
      if (failureFits(outcome.error, maxTokens)) return result;
      return cutFailure(outcome.error, capOf(invocation, result)).then((error) => shrunk({ ok: false, error }));
    }
    const isSmall =
      !info.select &&
      !defaultSelectOf(invocation, result) &&
      allFit(partsOf(outcome, textIn(result, outcome), sendsStructured(invocation, result)), maxTokens);
    return isSmall ? result : shrink(call, result, outcome).then(shrunk);
  }

  function capOf({ caller, tool }: Invocation, { info: { relayedFrom = tool } }: Result): Cap {
    return {
      budget: settings().results.maxTokens,
      keep: (json) => kept.keep(caller, { tool: relayedFrom.name, json }),
    };
  }

  async function shrink(call: RunningCall, result: Result, outcome: Succeeded): Promise<Outcome> {
    const { invocation } = call;
    const { relayedFrom: tool = invocation.tool, select: asked } = result.info;
    const hasWritten = tool.writes || call.mayHaveWritten;
    const cap = capOf(invocation, result);
    try {
      const text = textIn(result, outcome);
      const whole = { value: outcome.value, text, hasWritten, caller: invocation.caller, projector, keep: cap.keep };
      const preset = defaultSelectOf(invocation, result);
      const view = asked ? await asAsked(whole, asked) : preset ? await byDefault(whole, preset) : undefined;
      const selected = view ? replace(outcome, view) : outcome;
      if (!invocation.isForModel) return selected;
      const parts = partsOf(
        selected,
        view ? textOf(selected.value) : text,
        !view && sendsStructured(invocation, result),
      );
      return allFit(parts, cap.budget) ? selected : await cutResult(selected, parts, cap, !view);
    } catch (err) {
      if (isToolError(err)) return failureOf(err);
      call.ctx.log.error({ err }, `The result of ${tool.name} could not be cut.`);
      if (!hasWritten) return failure("INTERNAL_ERROR", `The result of ${tool.name} is too large to show.`);
      return success(content(`${tool.name} succeeded, so do not repeat it. Its result is too large to show.`));
    }
  }

  return (invocation, next, call) =>
    invocation.isForModel || invocation.tool.traits.relays
      ? next(invocation).then((result) => consider(call, result))
      : next(invocation);
}

function textIn(result: Result, { value }: Succeeded): string {
  return isContent(value) ? textOf(value) : result.text;
}

/** A direct call of a tool with an output schema is not projected, since its client expects that shape. */
function defaultSelectOf({ tool }: Invocation, { info: { relayedFrom = tool } }: Result): string | undefined {
  return tool.output ? undefined : relayedFrom.select;
}

/** Whether an MCP client gets structured content beside the text. A task's result comes from a status tool. */
function sendsStructured({ tool, entry, run }: Invocation, { info: { relayedFrom = tool } }: Result): boolean {
  const { output, traits } = tool.traits.role === "status" ? relayedFrom : tool;
  return (output !== undefined || traits.app?.hasApp === true) && entry === "mcp" && !run;
}

function replace({ value, notes = [] }: Succeeded, { data, note }: SmallView): Succeeded {
  return success(replaceData(value, data), note ? [...notes, note] : notes);
}
