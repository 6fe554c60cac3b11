import { createRequire } from "node:module";
import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import type { RE2JS } from "re2js";

/** Both libraries load at first use, and without a promise: the config's schema checks conditions synchronously. */
const load = createRequire(import.meta.url);
const patterns = new LRUCache<string, RE2JS>({ max: 256 });
let shared: Environment | undefined;

/** The fields of each variable but `args` and `now`, with their CEL types. */
export const variableFields = {
  caller: {
    id: "string",
    name: "string",
    kind: "string",
    tier: "string",
    email: "string",
    roles: "list<string>",
    groups: "list<string>",
    claims: "map",
  },
  tool: { name: "string", source: "string", tier: "string", risk: "string", write: "bool" },
} as const;

export function celEnvironment(): Environment {
  shared ??= createEnvironment();
  return shared;
}

function createEnvironment(): Environment {
  const cel: typeof import("@marcbachmann/cel-js") = load("@marcbachmann/cel-js");
  const environment = new cel.Environment({ homogeneousAggregateLiterals: false })
    .registerVariable("args", "map")
    .registerVariable("now", "google.protobuf.Timestamp")
    .registerVariable({ name: "caller", schema: variableFields.caller })
    .registerVariable({ name: "tool", schema: variableFields.tool })
    .registerFunction("_matches(string, string): bool", (text, pattern) => linearPattern(pattern).test(text))
    .registerFunction("_equal(dyn, dyn): bool", equal)
    .registerFunction("_in(dyn, dyn): bool", isIn);
  // Every JSON number is a CEL double, while `100` is an int, and CEL has no arithmetic between the two.
  for (const [operator, apply] of Object.entries(arithmetic)) {
    for (const signature of [`double ${operator} int: double`, `int ${operator} double: double`])
      environment.registerOperator(signature, (left, right) => apply(Number(left), Number(right)));
  }
  return environment;
}

const arithmetic: Readonly<Record<string, (left: number, right: number) => number>> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  "%": (left, right) => left % right,
};

/** RE2 takes linear time on any text, where a `RegExp` may backtrack for ever. Throws on bad syntax. */
export function linearPattern(source: string): RE2JS {
  const pattern = patterns.get(source) ?? (load("re2js") as typeof import("re2js")).RE2JS.compile(source);
  patterns.set(source, pattern);
  return pattern;
}

/**
 * `==`, except that values of different types throw. CEL would call `"7"` and `7` unequal, though the system behind
 * the tool may not. Digits that spell another number are plainly unequal: a large integer travels as a string.
 */
function equal(left: unknown, right: unknown): boolean {
  if (left === null || right === null) return left === right;
  if (typeof left === typeof right && typeof left !== "object") return left === right;
  const kinds = [kindOf(left), kindOf(right)];
  // These two compare a double with a big integer exactly.
  if (kinds[0] === "number" && kinds[1] === "number")
    return (left as number) <= (right as number) && (left as number) >= (right as number);
  if (kinds[0] === kinds[1]) return celEnvironment().evaluate("args.l == args.r", { args: { l: left, r: right } });
  const isNumeric = (value: unknown): boolean => kindOf(value) === "number" || /^-?\d+$/.test(String(value));
  if (!kinds.includes("object") && isNumeric(left) && isNumeric(right) && Number(left) !== Number(right)) return false;
  throw new TypeError(`A ${kinds[0]} was compared with a ${kinds[1]}.`);
}

function isIn(value: unknown, collection: unknown): boolean {
  if (Array.isArray(collection)) return collection.some((item) => equal(value, item));
  return celEnvironment().evaluate("args.l in args.r", { args: { l: value, r: collection } });
}

function kindOf(value: unknown): string {
  return typeof value === "bigint" ? "number" : typeof value;
}

/** An expression as text again, with `==`, `!=`, `in` and `matches` replaced by the stricter functions above. */
export function strictSource(node: ASTNode): string {
  const list = (nodes: readonly ASTNode[]): string => nodes.map(strictSource).join(", ");
  switch (node.op) {
    case "value":
      return `(${node.input.slice(node.start, node.end)})`;
    case "id":
      return node.args;
    case ".":
    case ".?":
      return `${strictSource(node.args[0])}${node.op}${node.args[1]}`;
    case "[]":
    case "[?]":
      return `${strictSource(node.args[0])}${node.op.slice(0, -1)}${strictSource(node.args[1])}]`;
    case "call":
      return `${node.args[0]}(${list(node.args[1])})`;
    case "rcall": {
      const [method, receiver, parameters] = node.args;
      if (method === "matches") return `_matches(${list([receiver, ...parameters])})`;
      return `${strictSource(receiver)}.${method}(${list(parameters)})`;
    }
    case "list":
      return `[${list(node.args)}]`;
    case "map":
      return `{${node.args.map((entry) => entry.map(strictSource).join(": ")).join(", ")}}`;
    case "?:":
      return `(${strictSource(node.args[0])} ? ${strictSource(node.args[1])} : ${strictSource(node.args[2])})`;
    case "!_":
    case "-_":
      return `(${node.op[0]}${strictSource(node.args)})`;
    case "==":
      return `_equal(${list(node.args)})`;
    case "!=":
      return `(!_equal(${list(node.args)}))`;
    case "in":
      return `_in(${list(node.args)})`;
    default:
      return `(${node.args.map(strictSource).join(` ${node.op} `)})`;
  }
}

/** The nodes directly below a node. */
export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === "value") return [];
  return [node.args].flat(3).filter((child): child is ASTNode => typeof child === "object");
}

/** Each string that an expression compares with `==`, `!=` or `in`, with the text of the other side. */
export function comparedLiterals(node: ASTNode): { field: string; literal: string }[] {
  const children = childrenOf(node);
  if (node.op !== "==" && node.op !== "!=" && node.op !== "in") return children.flatMap(comparedLiterals);
  const own = children.flatMap(({ input, start, end }) =>
    literalsIn(children).map((literal) => ({ field: input.slice(start, end), literal })),
  );
  return [...own, ...children.flatMap(comparedLiterals)];
}

/** The strings among some nodes, and in lists among them. */
export function literalsIn(nodes: readonly ASTNode[]): string[] {
  return nodes
    .flatMap((node) => (node.op === "list" ? node.args : node))
    .flatMap(({ op, args }) => (op === "value" && typeof args === "string" ? args : []));
}
