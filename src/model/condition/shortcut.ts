import type { ASTNode } from "@marcbachmann/cel-js";
import { celEnvironment, childrenOf, strictSource } from "./cel.ts";

/** Gives an expression's value, or `undefined` to leave the whole condition to the library. */
export type Shortcut = (input: Variables) => unknown;

type Variables = Readonly<Record<"args" | "caller" | "tool" | "now", unknown>>;

const giveUp: Shortcut = () => undefined;

/** A function for each, since reading a property by a variable name is several times slower. */
const variables = new Map<string, Shortcut>([
  ["args", ({ args }) => args],
  ["caller", ({ caller }) => caller],
  ["tool", ({ tool }) => tool],
  ["now", ({ now }) => now],
]);

const comparisons: Readonly<Record<string, (left: number, right: number) => boolean>> = {
  "<": (left, right) => left < right,
  "<=": (left, right) => left <= right,
  ">": (left, right) => left > right,
  ">=": (left, right) => left >= right,
};

const stringTests: Readonly<Record<string, (text: string, part: string) => boolean>> = {
  startsWith: (text, part) => text.startsWith(part),
  endsWith: (text, part) => text.endsWith(part),
  contains: (text, part) => text.includes(part),
};

/**
 * Evaluates the common operators on the values that they are meant for, several times faster than the library. A missing
 * field, an unexpected type or any other operator gives up, so errors mean what the library says. A property test holds
 * the two equal.
 */
export function shortcutFor(node: ASTNode): Shortcut {
  if (isConstant(node)) {
    const constant = constantOf(node);
    return () => constant;
  }
  switch (node.op) {
    case "id":
      return variables.get(node.args) ?? giveUp;
    case ".":
      return member(...node.args);
    case "!_":
      return unary(node.args, (value) => (typeof value === "boolean" ? !value : undefined));
    case "&&":
    case "||":
      return logical(node.args, node.op === "||");
    case "==":
      return binary(node.args, equal);
    case "!=":
      return binary(node.args, (left, right) => negated(equal(left, right)));
    case "in":
      return binary(node.args, isIn);
    case "<":
    case "<=":
    case ">":
    case ">=":
      return binary(node.args, ordered(node.op));
    case "call":
      return call(...node.args);
    case "rcall":
      return method(...node.args);
    default:
      return giveUp;
  }
}

function member(parent: ASTNode, field: string): Shortcut {
  const object = shortcutFor(parent);
  return (input) => fieldOf(object(input), field);
}

function call(name: string, [operand]: readonly ASTNode[]): Shortcut {
  if (name === "size" && operand) return unary(operand, sizeOf);
  if (name !== "has" || operand?.op !== ".") return giveUp;
  const [parent, field] = operand.args;
  return unary(parent, (object) => {
    if (!isPlainObject(object)) return undefined;
    return field in object ? fieldOf(object, field) !== undefined || undefined : false;
  });
}

function method(name: string, receiver: ASTNode, [operand]: readonly ASTNode[]): Shortcut {
  const test = Object.hasOwn(stringTests, name) ? stringTests[name] : undefined;
  if (!test || !operand) return giveUp;
  return binary([receiver, operand], (text, part) =>
    typeof text === "string" && typeof part === "string" ? test(text, part) : undefined,
  );
}

function unary(operand: ASTNode, apply: (value: unknown) => unknown): Shortcut {
  const value = shortcutFor(operand);
  return (input) => apply(value(input));
}

function binary(operands: readonly ASTNode[], apply: (left: unknown, right: unknown) => unknown): Shortcut {
  const [left = giveUp, right = giveUp] = operands.map(shortcutFor);
  if (!operands[1] || !isConstant(operands[1])) return (input) => apply(left(input), right(input));
  const constant = constantOf(operands[1]);
  return (input) => apply(left(input), constant);
}

/** `decisive` is the value of one side that settles the whole: true for `||`. */
function logical(operands: readonly ASTNode[], decisive: boolean): Shortcut {
  const [left = giveUp, right = giveUp] = operands.map(shortcutFor);
  return (input) => {
    const first = left(input);
    if (first === decisive) return decisive;
    const second = first === !decisive ? right(input) : undefined;
    return typeof second === "boolean" ? second : undefined;
  };
}

function isConstant(node: ASTNode): boolean {
  return node.op !== "id" && childrenOf(node).every(isConstant);
}

function constantOf(node: ASTNode): unknown {
  try {
    return celEnvironment().evaluate(strictSource(node));
  } catch {
    return undefined;
  }
}

function fieldOf(object: unknown, field: string): unknown {
  return isPlainObject(object) && Object.hasOwn(object, field) ? (object[field] ?? undefined) : undefined;
}

/** The library tells a map by its `constructor`, which a field of that name hides. */
function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value?.constructor === Object;
}

function isNumber(value: unknown): value is number {
  return typeof value === "number" || typeof value === "bigint";
}

function equal(left: unknown, right: unknown): boolean | undefined {
  if (isNumber(left) && isNumber(right)) return left <= right && left >= right;
  const isScalar = typeof left === "string" || typeof left === "boolean";
  return isScalar && typeof left === typeof right ? left === right : undefined;
}

function negated(value: boolean | undefined): boolean | undefined {
  return value === undefined ? undefined : !value;
}

function isIn(value: unknown, list: unknown): boolean | undefined {
  const isStrings = typeof value === "string" && Array.isArray(list) && list.every((item) => typeof item === "string");
  return isStrings ? list.includes(value) : undefined;
}

function ordered(operator: string): (left: unknown, right: unknown) => boolean | undefined {
  const compare = comparisons[operator];
  return (left, right) => {
    if (left instanceof Date && right instanceof Date) return compare?.(left.getTime(), right.getTime());
    return isNumber(left) && isNumber(right) ? compare?.(left, right) : undefined;
  };
}

/** CEL counts code points. */
function sizeOf(value: unknown): number | undefined {
  return typeof value === "string" && !/[\ud800-\udfff]/.test(value) ? value.length : undefined;
}
