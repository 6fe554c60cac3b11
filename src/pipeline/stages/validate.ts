import type { Settings } from "../../config/settings.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { limitPassedBy, limitRule } from "../../lib/json-limits.ts";
import { markerIssues } from "../../model/markers.ts";
import type { Outcome } from "../../model/outcome.ts";
import { Result } from "../../model/result.ts";
import { invalid } from "../../model/schema/issues.ts";
import { isByModel } from "../../policy/destinations/by-model.ts";
import { changesBySchema } from "../argument-changes.ts";
import type { Stage } from "../call.ts";
import { notJson } from "../invocation.ts";

/** Checks the arguments against the limits and the tool's schema, and passes on what the schema made of them. */
export function validate(settings: () => Settings): Stage {
  return (invocation, next, call) => {
    const { tool, args, sentJson } = invocation;
    const { limits } = settings();
    if (!isJsonObject(args)) return refuse("must be an object");
    const limit = limitPassedBy(args, limits);
    if (limit) return refuse(limitRule(limit, limits));
    // A meta-tool passes its arguments on, and the call that it makes is checked.
    const markers = tool.writes && !tool.traits.role ? markerIssues(args, sentJson) : undefined;
    if (markers?.length) return new Result(invalid(markers));
    const isGated = tool.hitlMode !== "none";
    // An approver must see the arguments, and an approved call runs with what was stored.
    if (sentJson === notJson && isGated) return refuse("must be JSON");
    const proceed = (checked: Outcome): Result | Promise<Result> =>
      checked.ok
        ? next({ ...invocation, args: checked.value as JsonObject, changes: changesBySchema(args, checked.value) })
        : new Result(checked);
    // A caller or an approver would count on an argument such as `dry_run`, which the tool would ignore.
    const checked = tool.input.check(args, {
      isStrict: tool.writes || isGated,
      limits,
      isByModel: isByModel(invocation),
    });
    return checked instanceof Promise ? call.within(checked).then(proceed) : proceed(checked);
  };
}

function refuse(message: string): Result {
  return new Result(invalid([{ path: "", message }]));
}
