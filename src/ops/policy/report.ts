import { type Reason, reasons } from "./gaps.ts";
import type { Replayed } from "./replay.ts";

export type Change = Extract<Replayed, { now: string }>;
export type Undecided = Extract<Replayed, { reason: Reason }>;

/** A replay's result, but for the changed calls themselves. */
export interface ReplayTotals {
  calls: number;
  undecidable: number;
  changed_count: number;
  /** How many calls each reason kept from being decided. */
  reasons: { reason: Reason; message: string; calls: number }[];
  /** The first `maxListed` of those. */
  undecidable_calls: Undecided[];
}

/** Keeps a result that is held in memory small. */
export const maxListed = 1000;

export function noTotals(): ReplayTotals {
  return { calls: 0, undecidable: 0, changed_count: 0, reasons: [], undecidable_calls: [] };
}

/** Counts every call in `totals`, and passes on those that changed or could not be decided. */
export async function* counted(calls: AsyncIterable<Replayed>, totals: ReplayTotals): AsyncGenerator<Replayed> {
  for await (const call of calls) {
    totals.calls++;
    if ("reason" in call) {
      if (totals.undecidable++ < maxListed) totals.undecidable_calls.push(call);
      const entry = totals.reasons.find(({ reason }) => reason === call.reason);
      if (entry) entry.calls++;
      else totals.reasons.push({ reason: call.reason, message: reasons[call.reason], calls: 1 });
    } else if (call.was === call.now) continue;
    else totals.changed_count++;
    yield call;
  }
}
