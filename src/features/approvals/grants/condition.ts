import type { ASTNode } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import { didYouMean } from "../../../lib/suggest.ts";
import { celEnvironment, childrenOf } from "../../../model/condition/cel.ts";
import { conditionError } from "../../../model/condition/check.ts";
import { type Condition, type ConditionInput, compileCondition } from "../../../model/condition/condition.ts";
import { readsIn } from "../../../model/condition/reads.ts";
import { missingStep } from "../../../registry/override-review.ts";
import type { Approval } from "../approval.ts";

const maxLength = 1000;
const loops = ["all", "exists", "exists_one", "filter"];
/** Each can give a value twice the size of the one that it got, so a short chain of them fills the memory. */
const growing = ["map", "bind", "join", "hex", "base64"];

const negations = new LRUCache<string, Condition>({
  max: 1000,
  memoMethod: (text) => compileCondition(`!(${text}\n)`),
});

/** Whether a condition gives a plain `true`. One that fails on a call makes its negation hold too, and so is not true. */
export function isTrue(text: string, input: ConditionInput): boolean {
  return !negations.memo(text).holds(input);
}

/** Why a text cannot be the condition of this request's grant, or `undefined` if it can. */
export function conditionProblem(when: string | undefined, { row, call }: Approval): string | undefined {
  if (when === undefined) return undefined;
  if (typeof when !== "string" || when.length > maxLength)
    return `A grant's condition must be a text of at most ${maxLength} characters.`;
  const error = conditionError(when) ?? costError(celEnvironment().parse(when).ast, false);
  if (error) return `The grant's condition ${error}.`;
  for (const { path } of compileCondition(when).reads) {
    const missing = path[0] === "args" ? missingStep(call.schema, path.slice(1)) : undefined;
    if (!missing) continue;
    const wrong = path.slice(0, missing.depth + 2);
    const hint = didYouMean(wrong.at(-1) ?? "", missing.names) || ".";
    return `The grant's condition reads ${wrong.join(".")}, which ${row.tool} does not have${hint}`;
  }
  return undefined;
}

/**
 * Finds a part whose cost could grow faster than the call's arguments. Any approver can write a grant's condition, and
 * the server evaluates it without a pause.
 */
function costError(node: ASTNode, isInLoop: boolean): string | undefined {
  const firstIn = (nodes: readonly ASTNode[], inLoop: boolean): string | undefined =>
    nodes.map((child) => costError(child, inLoop)).find(Boolean);
  if (node.op !== "rcall") return firstIn(childrenOf(node), isInLoop);
  const [method, receiver, parameters] = node.args;
  if (growing.includes(method)) return `uses ${method}(), which is too costly for a grant`;
  if (method === "matches" && !parameters.every(isLiteral)) return "must give matches() its pattern in quotes";
  if (!loops.includes(method)) return firstIn(childrenOf(node), isInLoop);
  if (isInLoop) return `has ${method}() inside another loop, which is too costly for a grant`;
  const isFixed = receiver.op === "list" && receiver.args.every(isLiteral);
  if (!isFixed && parameters.some((part) => readsIn(part).some(({ path }) => path[0] === "args")))
    return `reads args inside ${method}(), which is too costly for a grant unless the list is written out`;
  return costError(receiver, false) ?? firstIn(parameters, true);
}

function isLiteral({ op }: ASTNode): boolean {
  return op === "value";
}
