import { invalidField } from "../../api/client.ts";
import type { ServerPatch, ShownServer } from "../../api/types.ts";
import { type FieldReader, linesOf } from "../../ui/form.tsx";

export type Keys = ShownServer["keys"];

const signs = { env: "=", headers: ": " };
export const flagDefaults = { enabled: true, pin: true, trust_annotations: false };

/** Each key of an entry as its field shows it. */
export function fieldTexts(
  keys: Keys,
): Record<"command" | "url" | "args" | "include" | "exclude" | "env" | "headers", string> {
  const lines = (items: readonly string[] = []): string => items.join("\n");
  const pairs = (key: keyof typeof signs): string =>
    lines(Object.entries(keys[key] ?? {}).map((pair) => pair.join(signs[key])));
  return {
    command: keys.command ?? "",
    url: keys.url ?? "",
    args: lines(keys.args),
    include: lines(keys.include),
    exclude: lines(keys.exclude),
    env: pairs("env"),
    headers: pairs("headers"),
  };
}

/** The keys whose fields were changed. Null stands for one that was emptied. */
export function changesIn(field: FieldReader, keys: Keys, flags: readonly (keyof typeof flagDefaults)[]): ServerPatch {
  const texts = Object.entries(fieldTexts(keys))
    .filter(([key, text]) => linesOf(field(key)).join("\n") !== linesOf(text).join("\n"))
    .map(([key]) => [key, field(key).trim() ? valueIn(key, field(key)) : null]);
  const ticks = flags
    .map((key) => [key, field(key) !== ""] as const)
    .filter(([key, isOn]) => isOn !== (keys[key] ?? flagDefaults[key]));
  return Object.fromEntries([...texts, ...ticks]);
}

function valueIn(key: string, text: string): unknown {
  if (key === "command" || key === "url") return text.trim();
  if (key !== "env" && key !== "headers") return linesOf(text);
  const sign = signs[key].trim();
  const pairs = linesOf(text).map((line, index) => {
    const at = line.indexOf(sign);
    if (at < 1) throw invalidField(key, `Line ${index + 1} needs a name, "${sign}" and a value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
  return Object.fromEntries(pairs);
}
