import type { ASTNode } from "@marcbachmann/cel-js";
import { childrenOf } from "./cel.ts";

/** A part of its input that an expression reads. */
export interface Read {
  /** It begins with the variable's name. `*` stands for any item of a list. */
  readonly path: readonly string[];
  /** `presence` is for `has`, `keys` for a list or map that a macro walks, and `value` for all that is there. */
  readonly extent: "presence" | "keys" | "value";
}

/** The path that each variable stands for: the condition's own, and those of macros such as `exists`. */
type Scope = ReadonlyMap<string, readonly string[] | undefined>;

const variables: Scope = new Map(["args", "caller", "tool", "now"].map((name) => [name, [name]]));
const macros = ["all", "exists", "exists_one", "filter", "map"];

export function readsIn(node: ASTNode, scope: Scope = variables): Read[] {
  const path = pathOf(node, scope);
  if (path) return [{ path, extent: "value" }];
  const tested = presenceTest(node, scope);
  if (tested) return [{ path: tested, extent: "presence" }];
  if (node.op !== "rcall" || !macros.includes(node.args[0]))
    return childrenOf(node).flatMap((child) => readsIn(child, scope));
  const [macro, receiver, [variable, ...body]] = node.args;
  const items = pathOf(receiver, scope);
  const inner = new Map(scope).set(String(variable?.args), items && [...items, "*"]);
  // `filter` passes whole items on.
  const walked: Read[] = items && macro !== "filter" ? [{ path: items, extent: "keys" }] : readsIn(receiver, scope);
  return [...walked, ...body.flatMap((child) => readsIn(child, inner))];
}

/** The path in `has(args.x)` or `"x" in args`. */
function presenceTest(node: ASTNode, scope: Scope): readonly string[] | undefined {
  if (node.op === "call" && node.args[0] === "has" && node.args[1][0]) return pathOf(node.args[1][0], scope);
  if (node.op !== "in") return undefined;
  const key = pathOf({ ...node, op: "[]", args: [node.args[1], node.args[0]] }, scope);
  return key?.length === 2 && key[0] === "args" ? key : undefined;
}

function pathOf(node: ASTNode, scope: Scope): readonly string[] | undefined {
  if (node.op === "id") return scope.get(node.args);
  if (node.op !== "." && node.op !== "[]") return undefined;
  const [parent, step] = [pathOf(node.args[0], scope), node.args[1]];
  if (!parent || typeof step === "string") return parent && [...parent, String(step)];
  return step.op === "value" ? [...parent, typeof step.args === "string" ? step.args : "*"] : undefined;
}
