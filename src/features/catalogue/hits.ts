import { matchesAny } from "../../lib/glob.ts";
import type { Tool } from "../../model/tool.ts";
import { mayChange } from "../../policy/read-only.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import type { Found } from "../../registry/search/tool-index.ts";
import { summaryOf } from "../../registry/summary.ts";
import { signatureOf } from "./signature.ts";

/** One entry in the result of `search_tools`. */
export interface ShownHit {
  name: string;
  description?: string;
  signature?: string;
  readonly?: true;
}

/** Characters for optional arguments. Most often the best hit is the one that gets called. */
const room = { best: 150, other: 16 };
/** A second hit with this share of the best score is about as likely to be the one that is wanted. */
const closeShare = 0.95;

/** With `isBrief`, only the best hit and a close second have a signature, and only the best a description that repeats its name. */
export function showHits({ hits, mentions }: Found, catalogue: Catalogue, isBrief: boolean): ShownHit[] {
  const closeScore = closeShare * (hits[0]?.score ?? 0);
  return hits.map(({ tool, score }, rank) => {
    const isWhole = !isBrief || rank === 0;
    const summary = summaryOf(tool.description);
    const hit: ShownHit = { name: tool.name };
    if (isWhole || !isEvident(summary, tool.name)) hit.description = summary;
    if (isWhole || (rank === 1 && score >= closeScore))
      hit.signature = signatureOf(tool, { room: rank === 0 ? room.best : room.other, favours: mentions });
    return { ...hit, ...readonlyMark(tool, catalogue) };
  });
}

/** Marks a tool that `call_readonly` can run. One whose `uses` names a write would fail there halfway. */
export function readonlyMark(tool: Tool, { tools }: Catalogue): { readonly: true } | undefined {
  const { uses } = tool.definition;
  const changes = mayChange(tool) || (uses && tools.some((used) => mayChange(used) && matchesAny(uses, used.name)));
  return changes ? undefined : { readonly: true };
}

/** Whether a name has at least half of a summary's longer words, perhaps shortened, as "repo" for "repository". */
function isEvident(summary: string, name: string): boolean {
  const spelt = name.toLowerCase();
  const words = summary.toLowerCase().match(/\p{L}{4,}/gu) ?? [summary];
  return 2 * words.filter((word) => spelt.includes(word.slice(0, 4))).length >= words.length;
}
