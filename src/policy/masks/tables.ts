import { maskMarker } from "../../model/mask.ts";

/** A table in text: what parts its cells, how many a row has, and which of them to hide. */
interface Table {
  readonly delimiter: string;
  readonly width: number;
  readonly hidden: ReadonlySet<number>;
}

const delimiters = ["|", "\t", ",", ";"];

/**
 * Masks the columns that a field's name heads, in CSV, TSV and tables drawn with `|`. A row is any later line with as many
 * cells, up to an empty line. `named` is a quick test for a line that may be a header.
 */
export function maskColumns(
  text: string,
  named: RegExp,
  isField: (heading: string) => boolean,
  onHidden: (value: string) => void,
): string {
  if (!text.includes("\n")) return text;
  let table: Table | undefined;
  function maskRow(cells: readonly string[], { delimiter, hidden }: Omit<Table, "width">): string {
    const masked = (cell: string): string => {
      onHidden(cell.trim().replace(/^"|"$/g, ""));
      return cell.replace(cell.trim(), maskMarker());
    };
    return cells.map((cell, column) => (hidden.has(column) && cell.trim() ? masked(cell) : cell)).join(delimiter);
  }
  function maskLine(line: string): string {
    if (line.trim() === "") table = undefined;
    if (/^[\s|:+=-]*$/.test(line)) return line;
    const row = table ? cellsOf(line, table.delimiter) : [];
    if (row.length === table?.width) return maskRow(row, table);
    for (const delimiter of named.test(line) ? delimiters.filter((one) => line.includes(one)) : []) {
      const cells = cellsOf(line, delimiter);
      const filled = cells.flatMap((cell, column) => (cell.trim() ? column : []));
      const hidden = new Set(filled.filter((column) => isField(`${cells[column]}`)));
      // A line of code, such as `ssn: "",`, is no header.
      if (hidden.size === 0 || filled.length < 2 || /[:={]/.test(line)) continue;
      const [name = 0, value = 0] = filled;
      if (filled.length === 2 && hidden.has(name) && isValue(cells[value]))
        return maskRow(cells, { delimiter, hidden: new Set([value]) });
      table = { delimiter, width: cells.length, hidden };
      break;
    }
    return line;
  }
  return text.split("\n").map(maskLine).join("\n");
}

/** Whether the second of two cells is the first one's value, and not another heading. */
export function isValue(cell: unknown): boolean {
  return typeof cell === "number" || (typeof cell === "string" && /\d\d|@|\[masked/.test(cell));
}

/** A delimiter within double quotes belongs to its cell. */
function cellsOf(line: string, delimiter: string): string[] {
  const cells: string[] = [];
  let isQuoted = false;
  for (const part of line.split(delimiter)) {
    cells.push(isQuoted ? `${cells.pop()}${delimiter}${part}` : part);
    if ((isQuoted || part.startsWith('"')) && part.split('"').length % 2 === 0) isQuoted = !isQuoted;
  }
  return cells;
}
