import type { ASTNode } from "@marcbachmann/cel-js";
import { celEnvironment, strictSource } from "./cel.ts";
import { type Read, readsIn } from "./reads.ts";

/** Says whether a part of the input is not known. */
export type IsUnknown = (read: Read) => boolean;

type Value = boolean | "error";
/** Gives every value that an expression may have, whatever the unknown parts of its input hold. */
type Evaluate = (input: object, isUnknown: IsUnknown) => readonly Value[];

const anything: readonly Value[] = [true, false, "error"];

/** Follows `&&`, `||`, `!` and `?:`, where a known side can settle the result. Any other node is known or not as a whole. */
export function partialEvaluator(node: ASTNode): Evaluate {
  if (node.op === "!_") {
    const operand = partialEvaluator(node.args);
    return (...given) => operand(...given).map((value) => (value === "error" ? value : !value));
  }
  if (node.op === "&&" || node.op === "||") {
    const [left, right] = [partialEvaluator(node.args[0]), partialEvaluator(node.args[1])];
    const decisive = node.op === "||";
    // In CEL a decisive side wins over an error on the other, in either order.
    const combine = (a: Value, b: Value): Value =>
      a === decisive || b === decisive ? decisive : a === b ? a : "error";
    return (...given) => {
      const rights = right(...given);
      return [...new Set(left(...given).flatMap((a) => rights.map((b) => combine(a, b))))];
    };
  }
  if (node.op === "?:") {
    const [test, yes, no] = node.args.map(partialEvaluator) as [Evaluate, Evaluate, Evaluate];
    return (...given) => test(...given).flatMap((value) => (value === "error" ? value : (value ? yes : no)(...given)));
  }
  const reads = readsIn(node);
  const evaluate = celEnvironment().parse(strictSource(node));
  return (input, isUnknown) => {
    if (reads.some(isUnknown)) return anything;
    try {
      const value: unknown = evaluate(input);
      return [typeof value === "boolean" ? value : "error"];
    } catch {
      return ["error"];
    }
  };
}
