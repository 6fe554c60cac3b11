import { toJson } from "../lib/json.ts";
import { type Content, content, isContent } from "./content.ts";
import type { Outcome } from "./outcome.ts";
import { Result, type ResultInfo } from "./result.ts";

interface StoredResult extends Pick<ResultInfo, "isWithheld" | "isPrivate"> {
  outcome: Outcome<Content>;
  isContent: boolean;
}

/** Serialises a result. JSON drops the brand of `content()`, so a flag records it where no tool can fake it. */
export function resultToText({ outcome, info }: Result): string {
  const { isWithheld, isPrivate } = info;
  return toJson({ outcome, isContent: outcome.ok && isContent(outcome.value), isWithheld, isPrivate });
}

export function resultFromText(text: string): Result {
  const { outcome, isContent: hasBlocks, ...info }: StoredResult = JSON.parse(text);
  const whole = hasBlocks && outcome.ok ? { ...outcome, value: { ...content(), ...outcome.value } } : outcome;
  return new Result(whole, info);
}
