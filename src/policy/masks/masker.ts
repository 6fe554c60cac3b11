import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { minLength, SubstringSet } from "../../lib/substring-set.ts";
import { type DetectorName, type Mask, maskMarker } from "../../model/mask.ts";
import { maskDetected } from "./detectors.ts";
import { embeddedIn } from "./embedded.ts";
import { FieldNames, stepsOf } from "./fields.ts";
import { isValue } from "./tables.ts";

type Keys = readonly string[];
type OnHidden = (value: string) => void;

/** Applies a set of masks to JSON data. */
export class Masker {
  readonly #fields?: FieldNames;
  readonly #detectors: ReadonlySet<DetectorName>;

  constructor(masks: readonly Mask[]) {
    const fields = masks.flatMap((mask) => mask.fields ?? []);
    if (fields.length > 0) this.#fields = new FieldNames(fields);
    this.#detectors = new Set(masks.flatMap((mask) => mask.detect ?? []));
  }

  /** A copy of the data with its masked values hidden. A masked field's value is also hidden where the rest repeats it. */
  mask(data: unknown): unknown {
    let hidden: SubstringSet | undefined;
    const onHidden: OnHidden = (value) => {
      if (value.length < minLength || value.startsWith("[masked")) return;
      hidden ??= new SubstringSet();
      hidden.add(value);
    };
    const withoutFields = this.#fields ? maskFields(data, [], this.#fields, onHidden) : data;
    return mapTexts(withoutFields, (text) => maskDetected(hidden ? maskAll(text, hidden) : text, this.#detectors));
  }
}

function maskFields(data: unknown, keys: Keys, fields: FieldNames, onHidden: OnHidden): unknown {
  const below = (child: unknown, path: Keys = keys): unknown => maskFields(child, path, fields, onHidden);
  if (typeof data === "string") return withinString(data, below, (text) => fields.maskText(text, onHidden));
  if (typeof data !== "object" || data === null) return data;
  const pathTo = (key: unknown): Keys => [...keys, ...stepsOf(String(key))];
  const isField = (name: unknown): boolean => typeof name === "string" && name.length < 200 && fields.has(pathTo(name));
  const field = (path: Keys, child: unknown): unknown => {
    if (child === null || !fields.has(path)) return below(child, path);
    for (const value of valuesIn(child)) onHidden(value);
    return maskMarker();
  };
  const table = (columns: unknown[], rows: unknown[], path: Keys): unknown[] => {
    const paths = columns.map((column) => pathTo(Object(column).name ?? column));
    return rows.map((row) =>
      Array.isArray(row) ? row.map((cell, at) => field(paths[at] ?? path, cell)) : below(row, path),
    );
  };
  if (Array.isArray(data)) {
    const isPair = (list: unknown[]): boolean => list.length === 2 && isValue(list[1]) && isField(list[0]);
    if (isPair(data)) return [data[0], field(pathTo(data[0]), data[1])];
    // A spreadsheet names its fields in its first row.
    const [header] = data;
    const hasHeader = Array.isArray(header) && header.some(isField) && !isPair(header);
    return hasHeader ? [below(header), ...table(header, data.slice(1), keys)] : data.map((item) => below(item));
  }
  if (!isJsonObject(data) || isMedia(data)) return data;
  // A query's result names its fields once, in `columns`. A custom field has its name beside its `value`.
  const { columns } = data;
  const label = Object.keys(data).find((key) => /^(name|key|field|label)$/i.test(key) && isField(data[key]));
  return mapEntries(data, (key, child) => [
    key,
    key === "rows" && Array.isArray(columns) && Array.isArray(child)
      ? table(columns, child, pathTo(key))
      : field(pathTo(label && /^values?$/i.test(key) ? data[label] : key), child),
  ]);
}

function valuesIn(data: unknown): string[] {
  return typeof data === "object" ? Object.values(data ?? {}).flatMap(valuesIn) : [String(data)];
}

/** Changes every text in the data: strings, keys, and numbers, which become strings if they change. */
function mapTexts(data: unknown, change: (text: string) => string): unknown {
  if (typeof data === "string") return withinString(data, (inner) => mapTexts(inner, change), change);
  if (typeof data === "number") {
    const changed = change(String(data));
    return changed === String(data) ? data : changed;
  }
  if (Array.isArray(data)) return data.map((item) => mapTexts(item, change));
  if (!isJsonObject(data) || isMedia(data)) return data;
  let changedKeys = 0;
  return mapEntries(data, (key, child) => {
    const changed = change(key);
    // Two masked keys must not become one.
    return [changed === key ? key : `${changed} ${++changedKeys}`, mapTexts(child, change)];
  });
}

/** Changes the data that a string encodes, and then its own text. A string in which nothing is masked stays as it is. */
function withinString(text: string, inData: (data: unknown) => unknown, inText: (text: string) => string): string {
  const embedded = embeddedIn(text);
  if (!embedded) return inText(text);
  const changed = embedded.encode(inData(embedded.data));
  if (changed !== embedded.encode(embedded.data)) return changed;
  // Digits alone can be valid base64.
  return typeof embedded.data === "string" ? inText(text) : text;
}

function maskAll(text: string, values: SubstringSet): string {
  if (text.length < minLength) return text;
  let masked = "";
  let from = 0;
  for (const [start, end] of values.rangesIn(text)) {
    masked += text.slice(from, start) + maskMarker();
    from = end;
  }
  return masked + text.slice(from);
}

/** A content block whose base64 a marker would only corrupt. */
function isMedia({ type, data, mimeType }: JsonObject): boolean {
  return (type === "image" || type === "audio") && typeof data === "string" && typeof mimeType === "string";
}

function mapEntries(object: JsonObject, change: (key: string, value: unknown) => [string, unknown]): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => change(key, value)));
}
