import { inEnvScope } from "../lib/env-scope.ts";
import type { Decision } from "../model/decision.ts";
import type { Tool } from "../model/tool.ts";
import { RunningCall } from "./call.ts";

/** The call within which a tool's `preview` runs. It passes no stage itself; the calls that it makes pass them all. */
export class PreviewCall extends RunningCall {
  /** Tells the egress guard to refuse a request that could change something. */
  readonly onlyReads = true;
  /** The tools that it has called. */
  readonly called: Set<Tool> = new Set();

  override begin(tool: string, args: unknown, select?: string): RunningCall {
    const call = super.begin(tool, args, select);
    this.called.add(call.invocation.tool);
    return call;
  }

  /** Runs the tool's `preview`. Rejects with what that throws, or with `TIMEOUT`. Whatever it left running is stopped. */
  async take(seconds: number): Promise<unknown> {
    const { tool, args } = this.invocation;
    try {
      const preview = this.egress.run(async () =>
        inEnvScope(tool.origin.env, () => tool.definition.preview?.(args, this.ctx)),
      );
      return await this.race(preview, seconds, "The preview");
    } finally {
      this.cancel();
    }
  }
}

/** Why a preview may not make a call. It must not open a request, use up a grant or pass a gate by `auto_approve`. */
export function previewRefusal({ name, writes, traits }: Tool, { effect, rules, gates }: Decision): string | undefined {
  // The agent begins a run, and a status tool can cancel one.
  if (writes || traits.role === "agent" || traits.role === "status")
    return `A preview only reads, and ${name} may change something.`;
  const isGated = effect === "deny" ? gates !== undefined : rules.length > 0;
  return isGated ? `${name} needs a human's approval, so a preview cannot call it.` : undefined;
}
