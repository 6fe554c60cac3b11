import { isPortableName, plainName } from "../../../model/schema/property-names.ts";

export interface Named {
  /** On the wire. */
  readonly name: string;
  readonly place: string;
}

/** Assigns distinct names that every client accepts. Names that are already legal take priority. */
export function argumentNames<Item extends Named>(items: readonly Item[]): Map<Item, string> {
  const names = new Map<Item, string>();
  const taken = new Set<string>();
  const give = (item: Item, name: string): void => {
    names.set(item, name);
    taken.add(name);
  };
  for (const item of items) if (isPortableName(item.name) && !taken.has(item.name)) give(item, item.name);
  for (const item of items) {
    if (names.has(item)) continue;
    const plain = plainName(item.name);
    const placed = `${item.place}_${plain}`;
    give(item, [plain, placed].find((name) => !taken.has(name)) ?? numbered(placed, taken));
  }
  return names;
}

function numbered(name: string, taken: ReadonlySet<string>): string {
  let number = taken.size;
  while (taken.has(`${name}_${number}`)) number++;
  return `${name}_${number}`;
}
