import { deserialize, serialize } from "node:v8";
import type { Budget } from "./document/budget.ts";

/** A list in serialized blocks, which cross threads and reach the disk without being read. */
export interface Packed<Item> {
  readonly blocks: readonly Uint8Array[];
  /** Never set. It carries the type. */
  readonly item?: Item;
}

const blockLength = 32;
const bytesPerStep = 32;

/** V8's format keeps what JSON would change: maps, sets, YAML's `.inf`, and objects that are shared. */
export function pack<Item>(items: readonly Item[], budget: Budget): Packed<Item> {
  const blocks: Uint8Array[] = [];
  for (let start = 0; start < items.length; start += blockLength) {
    const block = items.slice(start, start + blockLength);
    budget.spend(sizeOf(block) / bytesPerStep);
    blocks.push(serialize(block));
  }
  return { blocks };
}

/** Gives items by index. A block is read when one of its items is first asked for. */
export function unpacker<Item>({ blocks }: Packed<Item>): (index: number) => Item {
  const read: Item[][] = [];
  return (index) => {
    const at = Math.floor(index / blockLength);
    read[at] ??= deserialize(blocks[at] as Uint8Array) as Item[];
    return read[at][index % blockLength] as Item;
  };
}

/** About the serialized size. A text is written out at each use, so aliases and references can multiply it. */
function sizeOf(root: object): number {
  let size = 0;
  const nodes = new Set([root]);
  for (const node of nodes) {
    for (const child of node instanceof Map || node instanceof Set ? node : Object.values(node)) {
      size += typeof child === "string" ? child.length : 8;
      if (typeof child === "object" && child !== null) nodes.add(child);
    }
  }
  return size;
}
