/** What a suite measured. `targets` are the claims that the figures must bear out. */
export interface Report {
  title: string;
  /** How it was measured, in a sentence or two. */
  method: string;
  rows: Record<string, string | number>[];
  targets: Target[];
}

export interface Target {
  claim: string;
  figure: string;
  isMet: boolean;
}

export interface SuiteOptions {
  /** Asks for a shorter, noisier run. */
  quick: boolean;
  /** The folder that holds the public sets. The measures that need one are skipped without it. */
  data?: string;
}

/** Each file in `suites/` exports one of these as its default. */
export type Suite = (options: SuiteOptions) => Promise<Report>;

export function atMost(claim: string, figure: number, limit: number, unit: string = ""): Target {
  return {
    claim: `${claim}: at most ${round(limit)}${unit}`,
    figure: `${round(figure)}${unit}`,
    isMet: figure <= limit,
  };
}

export function atLeast(claim: string, figure: number, limit: number, unit: string = ""): Target {
  return {
    claim: `${claim}: at least ${round(limit)}${unit}`,
    figure: `${round(figure)}${unit}`,
    isMet: figure >= limit,
  };
}

export function median(values: readonly number[]): number {
  return percentile(values, 50);
}

export function percentile(values: readonly number[], rank: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor((values.length * rank) / 100))] ??
    Number.NaN
  );
}

export function toMarkdown({ title, method, rows, targets }: Report): string {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const line = (cells: readonly (string | number | undefined)[]): string =>
    `| ${cells.map((cell) => (typeof cell === "number" ? round(cell) : (cell ?? ""))).join(" | ")} |`;
  const rule = columns.map((column) => (rows.some((row) => typeof row[column] === "number") ? "--:" : "---"));
  const table = [line(columns), line(rule), ...rows.map((row) => line(columns.map((column) => row[column])))];
  const verdicts = targets.map(({ claim, figure, isMet }) => `- ${claim}. ${isMet ? "Met" : "**Missed**"}: ${figure}.`);
  return [`## ${title}`, method, table.join("\n"), verdicts.join("\n")].filter(Boolean).join("\n\n");
}

function round(figure: number): string {
  return figure.toLocaleString(
    "en-US",
    Math.abs(figure) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}
