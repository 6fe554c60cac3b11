const units = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

const relative = new Intl.RelativeTimeFormat("en");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function whole(count: number): string {
  return count.toLocaleString("en");
}

export function brief(count: number): string {
  return compact.format(count);
}

export function counted(count: number, noun: string): string {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(ms: number | null): string {
  if (ms === null) return "–";
  const [value, unit] = ms < 999.5 ? [ms, "ms"] : ms < 120_000 ? [ms / 1000, "s"] : [ms / 60_000, "min"];
  return `${Number(value.toPrecision(value < 1 ? 2 : 3))}\u00a0${unit}`;
}

/** In the largest unit that gives a whole number, such as "90 minutes". */
export function lengthOfTime(seconds: number): string {
  const [unit, size] = units.find(([, length]) => seconds % length === 0) ?? ["second", 1];
  return counted(seconds / size, unit);
}

/** "5 minutes ago", or "in 2 days". */
export function fromNow(time: number, now: number): string {
  const seconds = (time - now) / 1000;
  const [unit, size] = units.find(([, length]) => Math.abs(seconds) >= length * 0.99) ?? [];
  if (unit && size) return relative.format(Math.round(seconds / size), unit);
  return seconds > 10 ? "in under a minute" : "just now";
}

/** In the browser's own time zone and manner, with the year unless it is this one. */
export function exactTime(iso: string): string {
  const time = new Date(iso);
  const year = time.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return `${time.toLocaleDateString(undefined, { year, month: "short", day: "numeric" })}, ${time.toLocaleTimeString()}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** An object on one line, as YAML would have it: `tier: admin, rate_limit: { calls: 5 }`. */
export function summaryOf(keys: object): string {
  const text = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(text).join(", ")}]`;
    return value && typeof value === "object" ? `{ ${summaryOf(value)} }` : String(value);
  };
  return Object.entries(keys)
    .map(([key, value]) => `${key}: ${text(value)}`)
    .join(", ");
}
