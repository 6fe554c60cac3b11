import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import { resolveRef } from "../../../model/schema/walk.ts";
import { Budget, TooComplexError } from "./budget.ts";
import { shortened } from "./fields.ts";

const maxDepth = 500;
const maxChainLength = 32;

/** The files of one document, and what their `$ref`s point at. Nothing is copied or changed. */
export class References {
  readonly budget: Budget;
  /** Files that are referenced but not yet read. */
  readonly wanted = new Set<string>();
  /** Files, and schemas with an `$id` or an `$anchor`, by URL. */
  readonly #named = new Map<string, unknown>();
  readonly #errors = new Map<string, string>();
  /** The URLs that a reference is relative to: its nearest `$id`, then its file, since many documents mean that. */
  readonly #bases = new WeakMap<object, readonly string[]>();

  constructor(budget: Budget = new Budget()) {
    this.budget = budget;
  }

  add(url: string, file: unknown, size: number, foundAt: string = url): void {
    this.wanted.delete(url);
    this.#named.set(url, file).set(foundAt, file);
    this.budget.grant(size);
    this.#index(file, [foundAt], 0);
  }

  /** Records why a wanted file cannot be read. */
  refuse(url: string, reason: string): void {
    this.wanted.delete(url);
    this.#errors.set(url, reason);
  }

  /** Resolves a node's `$ref`. An error is returned, not thrown. */
  target(node: JsonObject): JsonObject | Error {
    const ref = String(node.$ref);
    const [address = "", ...rest] = ref.split("#");
    const fragment = rest.join("%23");
    let problem = "points at nothing";
    let missing: string | undefined;
    for (const base of this.#bases.get(node) ?? []) {
      const url = address ? URL.parse(address, base)?.href : base;
      if (url === undefined) continue;
      const file = this.#named.get(url);
      const found = /^(\/|$)/.test(fragment)
        ? isJsonObject(file) && resolveRef(file, `#${fragment}`)
        : this.#named.get(`${url}#${fragment}`);
      if (isJsonObject(found)) return found;
      if (found === true) return {};
      if (this.#errors.has(url)) problem = `cannot be read: ${this.#errors.get(url)}`;
      else if (!this.#named.has(url)) missing = url;
    }
    if (missing) this.wanted.add(missing);
    return new Error(`the reference "${shortened(ref, 200)}" ${problem}`);
  }

  /** Resolves a chain of `$ref`s, whose sibling keys override the target's. Throws on a broken one. */
  follow(start: unknown): JsonObject {
    const chain: JsonObject[] = [];
    let node = isJsonObject(start) ? start : {};
    while (typeof node.$ref === "string") {
      if (chain.push(node) > maxChainLength)
        throw new Error(`the reference "${shortened(node.$ref, 200)}" is circular`);
      const target = this.target(node);
      if (target instanceof Error) throw target;
      node = target;
    }
    if (chain.length === 0) return node;
    const entries = [node, ...chain.reverse()].flatMap(Object.entries);
    this.budget.spend(entries.length);
    return Object.fromEntries(entries.filter(([key]) => key !== "$ref"));
  }

  #index(node: unknown, outer: readonly string[], depth: number): void {
    this.budget.spend(1);
    if (typeof node !== "object" || node === null) return;
    if (depth > maxDepth) throw new TooComplexError(`The document nests more than ${maxDepth} levels deep.`);
    const bases = isJsonObject(node) ? this.#register(node, outer) : outer;
    for (const child of Object.values(node)) this.#index(child, bases, depth + 1);
  }

  #register(node: JsonObject, outer: readonly string[]): readonly string[] {
    const id = typeof node.$id === "string" ? URL.parse(node.$id.replace(/#$/, ""), outer[0]) : null;
    if (id && !this.#named.has(id.href)) this.#named.set(id.href, node);
    const bases = id && !id.hash ? [id.href, ...outer.slice(-1)] : outer;
    if (typeof node.$anchor === "string") this.#named.set(`${bases[0]}#${node.$anchor}`, node);
    if (typeof node.$ref === "string") this.#bases.set(node, bases);
    return bases;
  }
}
