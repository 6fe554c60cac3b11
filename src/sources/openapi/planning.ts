import { messageOf } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { argumentWordsOf } from "../../registry/argument-words.ts";
import { TooComplexError } from "./document/budget.ts";
import { flagIn, shortened, textIn } from "./document/fields.ts";
import type { ApiDocument } from "./document/load.ts";
import { labelOf, type Operation } from "./document/operations.ts";
import type { IsReserved } from "./plan/parameters.ts";
import { type PlanData, planRequest } from "./plan/plan.ts";
import { RequestSchemas } from "./plan/schemas.ts";

/** All that listing and searching a tool need of its operation, but for its schema. */
export interface Summary extends Pick<Operation, "method" | "path"> {
  readonly description: string;
  readonly group: string | undefined;
  readonly deprecated: boolean;
  readonly argumentWords: string;
}

export interface Planned<Choice> {
  readonly planned: { operation: Operation; choice: Choice; summary: Summary; plan: PlanData }[];
  /** What the plans' references point at, by key. */
  readonly definitions: ReadonlyMap<string, JsonObject>;
  /** A sentence for each operation that could not be converted. */
  readonly skipped: string[];
  /** A sentence for each schema that is left open. */
  readonly warnings: string[];
}

const maxDescriptionLength = 1024;
/** Markup costs tokens, and hides a description's first word from search. Other brackets, as in `<id>`, are text. */
const lineTags = /(<\/?(p|br|div|ul|ol|li|h[1-6]) ?\/?>\s*)+/gi;
const inlineTags = /<\/?(a|b|i|em|strong|code|span)>|<(a|span) [^<>]*>/gi;

/** Plans the request of each chosen operation, skipping any that fails. */
export function planOperations<Choice extends { name: string }>(
  document: ApiDocument,
  chosen: ReadonlyMap<Operation, Choice>,
  isReserved: IsReserved,
): Planned<Choice> {
  const schemas = new RequestSchemas(document.references);
  const skipped: string[] = [];
  const planned = [...chosen].flatMap(([operation, choice]) => {
    try {
      const plan = planRequest(operation, document, schemas, isReserved);
      return { operation, choice, summary: summaryOf(operation, plan), plan };
    } catch (error) {
      if (error instanceof TooComplexError) throw error;
      skipped.push(skippedMessage(choice.name, operation, error));
      return [];
    }
  });
  const definitions = schemas.finish();
  const warnings = [...schemas.composition.errors].map((problem) => `any value passes where ${problem}`);
  return { planned, definitions, skipped, warnings };
}

export function skippedMessage(name: string, route: Pick<Operation, "method" | "path">, error: unknown): string {
  return `${name} (${labelOf(route)}) is skipped: ${messageOf(error)}`;
}

function summaryOf(operation: Operation, { schema }: PlanData): Summary {
  const { method, path, tags, node } = operation;
  const group = tags[0] && shortened(tags[0], 100);
  const deprecated = flagIn(node.deprecated) === true;
  return {
    method,
    path,
    description: descriptionOf(operation),
    group,
    deprecated,
    argumentWords: argumentWordsOf(schema),
  };
}

function descriptionOf(operation: Operation): string {
  const { node, item } = operation;
  const [summary = "", more = "", shared = ""] = [node.summary, node.description, item.summary].map((text) =>
    textIn(text)
      .slice(0, 2 * maxDescriptionLength)
      .replace(lineTags, "\n")
      .replace(inlineTags, "")
      .trim(),
  );
  const text = (more.startsWith(summary) ? more : `${summary}\n${more}`.trim()) || shared || labelOf(operation);
  return shortened(flagIn(node.deprecated) ? `Deprecated. ${text}` : text, maxDescriptionLength);
}
