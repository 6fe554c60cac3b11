import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { type Options, parse } from "csv-parse/sync";
import { messageOf } from "../../../../lib/errors.ts";
import { ToolError } from "../../../../model/errors.ts";

/** A row that is not blank, and its number as a spreadsheet would show it. */
export interface CsvRecord {
  row: number;
  cells: string[];
}

const delimiters = ["\t", ";", "|", ","];
export const sampleRows = 50;

const lenient: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
};

/** A byte-order mark wins over `encoding`. */
export function decode(bytes: Uint8Array, encoding: string = "utf-8"): string {
  let text: string;
  try {
    text = legacyHookDecode(bytes, encoding);
  } catch {
    throw new ToolError("INVALID_INPUT", `"${encoding}" is not an encoding. Give one such as windows-1252.`);
  }
  if (text.startsWith("PK\x03\x04"))
    throw new ToolError("INVALID_INPUT", "This is a workbook or an archive. Save it as CSV.");
  return text.replaceAll("\0", "").normalize();
}

export function readRecords(whole: string, given: string | undefined): { records: CsvRecord[]; delimiter: string } {
  // Excel's hint and a Markdown fence are blanked, so that rows keep their numbers.
  const hint = /^"?sep=(.)"?(?=[\r\n])/i.exec(whole);
  const text = whole.slice(hint?.[0].length).replace(/^```\w*(?=[\r\n])([\s\S]*)[\r\n]```\s*$/, "$1");
  const delimiter = given ?? hint?.[1] ?? likeliestDelimiter(text);
  // The parser makes and drops an error for each row that is not as wide as the first, which costs ten times the
  // parsing. So a title must not come first: a blank row of the usual width does.
  const blank = delimiter.repeat(Math.max(0, commonWidth(sampleOf(text, delimiter)).width - 1));
  try {
    return { records: split(`${blank}\r\n${text}`, { delimiter }, 0), delimiter };
  } catch (error) {
    const why = messageOf(error).replace(/(?<=at line )\d+/, (line) => String(Number(line) - 1));
    throw new ToolError("INVALID_INPUT", `The file is not CSV: ${why.slice(0, 300)}`);
  }
}

/** The length that most records have, and how many have it. Of two as common, the longer. */
export function commonWidth(records: readonly CsvRecord[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { cells } of records) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width = 0, count = 0] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];
  return { width, count };
}

function split(text: string, options: Options, firstRow: number): CsvRecord[] {
  return parse(text, { ...lenient, ...options })
    .map((cells, index) => ({ row: firstRow + index, cells: cells.map((cell) => cell.trim()) }))
    .filter(({ cells }) => cells.some(Boolean));
}

function sampleOf(text: string, delimiter: string): CsvRecord[] {
  const start = text.slice(0, 2 ** 18).replace(/^(#+ .*[\r\n]+)+/, "");
  return split(start, { delimiter, to: sampleRows, skip_records_with_error: true }, 1);
}

/** Returns the delimiter that splits most rows alike. The comma loses a tie, being common in text. */
function likeliestDelimiter(text: string): string {
  const scores = delimiters.map((delimiter) => {
    const records = sampleOf(text, delimiter);
    return commonWidth(records.filter(({ cells }) => cells.length > 1)).count / Math.max(1, records.length);
  });
  const best = Math.max(...scores);
  return (best > 0.25 && delimiters[scores.indexOf(best)]) || ",";
}
