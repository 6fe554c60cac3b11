import { Directory } from "../../../identity/directory.ts";
import { grantedTier } from "../../../model/roles.ts";
import type { Tool } from "../../../model/tool.ts";
import { possibleOwnGates } from "../../../policy/decide.ts";
import { type BallotParts, Ballots } from "../ballots.ts";
import { Tally } from "../quorum.ts";
import { type Grant, signatureOf } from "./grant.ts";

/** Says why a grant no longer holds, or `undefined` if it does. Without `tool`, the tool's own gate is not checked. */
export async function whyEnded(parts: BallotParts, { row, scope }: Grant, tool?: Tool): Promise<string | undefined> {
  const { caller, gates, signatures, granters } = scope;
  const own = tool && possibleOwnGates(tool).map(({ rule }) => rule);
  const changed = gates.find(
    (gate) =>
      !signatures.includes(signatureOf(gate, parts.settings())) ||
      (gate.kind === "tool" && own?.includes(gate.rule) === false),
  );
  if (changed) return `Its gate ${changed.rule} has changed.`;
  const present = await new Directory(parts).current(caller);
  if (!present || (present.access && !grantedTier(present.access, row.tool))) return "Its caller has lost access.";
  const tally = new Tally({ gates, votes: await new Ballots(parts).standing(granters) }, caller);
  const isUpheld = tally.isMet && tally.counted.length === granters.length;
  return isUpheld ? undefined : "One of its granters has lost access, or the role to approve it.";
}
