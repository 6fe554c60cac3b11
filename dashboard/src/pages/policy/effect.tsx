import type { ReactNode } from "react";
import type { Decision } from "../../../../src/model/decision.ts";
import { Badge } from "../../ui/badge.tsx";

const tones = { allow: "good", approve: "warn", deny: "bad" } as const;

export function EffectBadge({ effect }: Pick<Decision, "effect">): ReactNode {
  return <Badge tone={tones[effect]}>{effect === "approve" ? "needs approval" : effect}</Badge>;
}

/** Whose approval a rule or a gate needs, such as "2 from finance". */
export function approversOf({ approvers, quorum = 1 }: { approvers?: readonly string[]; quorum?: number }): string {
  return `${quorum} from ${approvers?.join(" or ") ?? "anyone who can approve"}`;
}
