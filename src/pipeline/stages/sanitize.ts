import type { Settings } from "../../config/settings.ts";
import { messageOf } from "../../lib/errors.ts";
import { isLongerThan, toJson } from "../../lib/json.ts";
import type { Scrubber, Secrets } from "../../lib/secrets.ts";
import { isContent } from "../../model/content.ts";
import { type Failed, failure, type Succeeded, success } from "../../model/outcome.ts";
import { Result } from "../../model/result.ts";
import type { RunningCall, Stage } from "../call.ts";
import { explain, type MapError } from "../exceptions.ts";

/**
 * Makes whatever comes back safe to send: an exception becomes a failure, and a value is bounded, checked against the
 * output schema and scrubbed of secrets. It stands early so that it acts last, after middleware has seen the whole result.
 */
export function sanitize(allSecrets: Secrets, settings: () => Settings, mapError: MapError | undefined): Stage {
  return async (invocation, next, call) => {
    let result: Result;
    try {
      result = await next(invocation);
    } catch (thrown) {
      const failed = explain(thrown, call, mapError);
      const executed = await call.execution?.catch(() => undefined);
      if (executed?.outcome.ok && call.mayHaveWritten) return withhold(executed, call, "a later step failed");
      result = new Result(failed, executed?.info);
    }
    const { outcome } = result;
    const secrets = allSecrets.of(invocation.caller.personId);
    if (!outcome.ok) return result.withOutcome(scrubFailure(outcome, secrets));
    const maxBytes = settings().limits.resultBytes;
    try {
      if (isLongerThan(outcome.value, maxBytes)) return withhold(result, call, tooLarge(maxBytes));
      const { output } = invocation.tool;
      if (output && !result.info.isReplay && !isContent(outcome.value)) {
        const checked = await output.check(outcome.value);
        if (!checked.ok)
          return withhold(result, call, "it does not fit the tool's output schema", checked.error.message);
        result = result.withOutcome(success(checked.value, outcome.notes));
      }
      return result.text.length > maxBytes ? withhold(result, call, tooLarge(maxBytes)) : scrub(result, secrets);
    } catch (error) {
      return withhold(result, call, "it cannot be written as JSON", messageOf(error));
    }
  };
}

function scrub(result: Result, secrets: Scrubber): Result {
  const { value, notes } = result.outcome as Succeeded;
  const isText = typeof value === "string";
  const text = isText ? value : result.json;
  const clean = isText ? secrets.scrub(text) : secrets.scrubJson(text);
  if (clean === text && !notes) return result;
  const parsed: unknown = isText ? clean : clean === text ? value : JSON.parse(clean);
  const cleanNotes = notes?.map((note) => secrets.scrub(note));
  return result.withOutcome(success(isContent(value) ? { ...value, ...Object(parsed) } : parsed, cleanNotes));
}

function tooLarge(maxBytes: number): string {
  return `it is larger than ${maxBytes} bytes (limits.result_bytes)`;
}

/** Replaces a value that cannot be sent. A write that worked is never reported as failed, or its caller would repeat it. */
function withhold(result: Result, call: RunningCall, why: string, cause?: string): Result {
  const { name } = call.invocation.tool;
  if (cause) call.ctx.log.error(`The result of ${name} cannot be shown, as ${why}: ${cause}`);
  if (!call.mayHaveWritten)
    return result.withOutcome(failure("INTERNAL_ERROR", `The result of ${name} cannot be shown, as ${why}.`));
  const words = `${name} succeeded, so do not repeat it. Its result cannot be shown, as ${why}.`;
  return result.withOutcome(success(words), { isWithheld: true });
}

function scrubFailure({ error }: Failed, secrets: Scrubber): Failed {
  try {
    const { code, message, ...facts } = JSON.parse(secrets.scrubJson(toJson(error)));
    return failure(code, message, facts);
  } catch {
    return failure(error.code, secrets.scrub(String(error.message)));
  }
}
