import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "kysely";
import type { Store } from "../../store/store.ts";
import type { TotalRow } from "../../store/tables/audit.ts";
import { day, hour, minute } from "./totals.ts";

export const rangeNames = ["1h", "24h", "7d", "30d"] as const;
export type RangeName = (typeof rangeNames)[number];

/** A range is a number of whole UTC units, ending with the current one. It has a point for each step. */
const ranges: Readonly<Record<RangeName, { units: number; unit: number; step: number }>> = {
  "1h": { units: 60, unit: minute, step: minute },
  "24h": { units: 24, unit: hour, step: hour },
  "7d": { units: 7, unit: day, step: 6 * hour },
  "30d": { units: 30, unit: day, step: day },
};

export interface Figures {
  calls: number;
  failures: number;
  /** How many calls ended in each code. */
  codes: Record<string, number>;
  /** Estimates, null where there were no calls. */
  p50_ms: number | null;
  p95_ms: number | null;
}

export interface Activity {
  /** When the range begins. */
  since: string;
  step_s: number;
  total: Figures;
  points: (Figures & { start: string })[];
  busiest_tools: { name: string; calls: number; failures: number; mean_ms: number }[];
}

type Sum = Pick<TotalRow, "name" | "calls" | "failures" | "duration_ms">;
type StepSum = Sum & { step: number };

const maxBusiest = 10;
/** Roughly the maximum rows for one query. SQLite blocks the event loop while it runs. */
const windowRows = 8000;
/** A step long enough to cover any range. */
const ever = Number.MAX_SAFE_INTEGER;

/** Reads the running totals. */
export async function activityOf(store: Store, range: RangeName, now: number = Date.now()): Promise<Activity> {
  const { units, unit, step } = ranges[range];
  const from = (Math.floor(now / unit) - units + 1) * unit;
  const bands = await sumsSince(store, "latency", from, step);
  const codes = await sumsSince(store, "code", from, step);
  const tools = await sumsSince(store, "tool", from, ever);
  return {
    since: new Date(from).toISOString(),
    step_s: step / 1000,
    total: figuresOf(byName(bands), byName(codes)),
    points: Array.from({ length: Math.floor((now - from) / step) + 1 }, (_, index) => {
      const start = from + index * step;
      const within = (sums: readonly StepSum[]): Sum[] => byName(sums.filter((sum) => sum.step === start));
      return { start: new Date(start).toISOString(), ...figuresOf(within(bands), within(codes)) };
    }),
    busiest_tools: byName(tools)
      .sort((a, b) => b.calls - a.calls)
      .slice(0, maxBusiest)
      .map((sum) => ({ name: sum.name, calls: sum.calls, failures: sum.failures, mean_ms: meanOf(sum) })),
  };
}

/** Sums by name and step, a window at a time. A name and a step may come more than once. */
async function sumsSince({ db }: Store, kind: TotalRow["kind"], from: number, step: number): Promise<StepSum[]> {
  const windows: StepSum[][] = [];
  // Longest first: a total that is merged meanwhile may be missed for a moment, but is never counted twice.
  for (const span of [day, hour, minute]) {
    for (let first = from; first < ever; await nextTurn()) {
      const rest = db.selectFrom("call_totals").where((total) => total.and({ kind, span }).and("start", ">=", first));
      const last = await rest.select("start").orderBy("start").limit(1).offset(windowRows).executeTakeFirst();
      const until = last ? last.start + 1 : ever;
      const sums = rest
        .where("start", "<", until)
        .select([
          "name",
          sql<number>`start - start % ${step}`.as("step"),
          sql<number>`cast(sum(calls) as bigint)`.as("calls"),
          sql<number>`cast(sum(failures) as bigint)`.as("failures"),
          sql<number>`sum(duration_ms)`.as("duration_ms"),
        ])
        .groupBy(["name", "step"]);
      windows.push(await sums.execute());
      first = until;
    }
  }
  return windows.flat();
}

function byName(sums: readonly Sum[]): Sum[] {
  const named = new Map<string, Sum>();
  for (const sum of sums) named.set(sum.name, plus(sum, named.get(sum.name)));
  return [...named.values()];
}

function figuresOf(bands: readonly Sum[], codes: readonly Sum[]): Figures {
  const { calls, failures } = bands.reduce(plus, nothing);
  const ordered = bands.toSorted((a, b) => Number(a.name) - Number(b.name));
  // The mean of the band that holds the rank.
  const percentile = (share: number): number | null => {
    let seen = 0;
    const band = ordered.find((each) => {
      seen += each.calls;
      return seen >= calls * share;
    });
    return band ? meanOf(band) : null;
  };
  const counts = Object.fromEntries(codes.map((code) => [code.name, code.calls]));
  return { calls, failures, codes: counts, p50_ms: percentile(0.5), p95_ms: percentile(0.95) };
}

const nothing: Sum = { name: "", calls: 0, failures: 0, duration_ms: 0 };

function plus(a: Sum, b: Sum = nothing): Sum {
  return {
    name: a.name,
    calls: a.calls + b.calls,
    failures: a.failures + b.failures,
    duration_ms: a.duration_ms + b.duration_ms,
  };
}

function meanOf({ calls, duration_ms }: Sum): number {
  return Number((duration_ms / calls).toPrecision(3));
}
