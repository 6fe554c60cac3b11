import { isJsonObject } from "../../lib/json.ts";
import type { JsonSchema } from "./types.ts";
import { resolveRef } from "./walk.ts";

// Upper bounds on the work of checking a value. They may be far too high, which only makes a check run under a timeout.

/** A check that was given up. */
export class SlowCheckError extends Error {}

const maxNodes = 5000;
/** Compiling a pattern cannot be interrupted. */
const maxPatternLength = 2000;

/** Whether even compiling a pattern must be kept off the event loop. */
export function isHuge({ source }: RegExp): boolean {
  return source.length > maxPatternLength;
}

/** The most steps that a backtracking engine can take on a text of some length: its paths, times the steps of one. */
export function stepsBound({ source }: RegExp): (length: number) => number {
  const shape = source.replace(/\\([1-9k])|\\.|\[(?:\\.|[^\]\\])*\]/gs, (_, reference) => (reference ? "\\" : "x"));
  // A repeated group can match one text in exponentially many ways, and a back-reference reads the text again.
  if (/\\|\)[*+{]/.test(shape)) return () => Number.POSITIVE_INFINITY;
  const count = (what: RegExp): number => shape.match(what)?.length ?? 0;
  const isAnchored = shape.startsWith("^") && !shape.includes("|");
  const loops = count(/[*+]|\{\d+,\d*\}/g) + (isAnchored ? 0 : 1);
  const choices = 2 ** count(/\||(?<![(*+])\?/g);
  const scans = 1 + count(/\(\?<?[=!]/g);
  return (length) => choices * (length + 1) ** loops * (shape.length + scans * length);
}

/** Whether references could multiply the work: they form a cycle, expand to many nodes, or cannot be followed here. */
export function hasCostlyReferences(root: JsonSchema): boolean {
  const text = JSON.stringify(root);
  if (/"\$(dynamic|recursive)Ref":/.test(text)) return true;
  if (!text.includes('"$ref":')) return false;
  if (text.includes('"$id":')) return true;
  const nodes: object[] = [root];
  for (const node of nodes) {
    const ref = isJsonObject(node) && typeof node.$ref === "string" ? node.$ref : undefined;
    if (nodes.length > maxNodes || (ref !== undefined && !ref.startsWith("#/"))) return true;
    const children = Object.entries(node).flatMap(([key, child]) => (node === root && key === "$defs" ? [] : [child]));
    if (ref) children.push(resolveRef(root, ref));
    for (const child of children) if (typeof child === "object" && child !== null) nodes.push(child);
  }
  return false;
}
