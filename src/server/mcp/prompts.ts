import {
  type GetPromptResult,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  type ListPromptsResult,
  type PromptArgument,
  ProtocolError,
} from "@modelcontextprotocol/server";
import { isJsonObject } from "../../lib/json.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { toBlock } from "../../model/content.ts";
import type { PromptMessage } from "../../model/prompt.ts";
import type { View } from "../../policy/view.ts";
import { portableName } from "../../registry/names.ts";
import type { Prompt } from "../../registry/readers.ts";
import type { Ended } from "./calls.ts";
import { valueOrError } from "./errors.ts";
import { listCaching, type Spelling } from "./tool-list.ts";
import { checkedBlock } from "./tool-result.ts";

export function listPrompts(view: View, spelling: Spelling): ListPromptsResult {
  const prompts = view.prompts.map((prompt) => {
    const { name: dotted, title, description, traits } = prompt.definition;
    const name = spelling === "name" ? dotted : portableName(dotted);
    const label = title ?? (name === dotted ? undefined : dotted);
    return { name, title: label, description, arguments: argumentsOf(prompt), ...traits?.listing };
  });
  return { prompts, ...listCaching };
}

/** Finds a prompt by either spelling, even one that the caller may not use. Throws a JSON-RPC error if none. */
export function findPrompt(view: View, name: string): Prompt {
  const found = view.catalogue.prompts.find(
    ({ definition }) => definition.name === name || portableName(definition.name) === name,
  );
  if (found) return found;
  const label = name.slice(0, 128);
  const hint = didYouMean(
    label,
    view.prompts.map(({ definition }) => definition.name),
  );
  throw new ProtocolError(INVALID_PARAMS, `There is no prompt ${JSON.stringify(label)}${hint || "."}`);
}

export function promptResult(
  { definition: { name, description } }: Prompt,
  { result: { outcome } }: Ended,
): GetPromptResult {
  const value = valueOrError(outcome);
  const messages = typeof value === "string" ? [{ role: "user", content: value }] : value;
  if (!Array.isArray(messages) || !messages.every(isMessage)) {
    throw new ProtocolError(
      INTERNAL_ERROR,
      `The prompt ${name} gave neither a string nor a list of { role, content }.`,
    );
  }
  return {
    description,
    messages: messages.map(({ role, content }) => ({ role, content: checkedBlock(toBlock(content)) })),
  };
}

function isMessage(value: unknown): value is PromptMessage {
  return isJsonObject(value) && (value.role === "user" || value.role === "assistant") && Boolean(value.content);
}

function argumentsOf({ reader }: Prompt): PromptArgument[] {
  const { properties, required } = reader.input.inlined;
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([name, schema]) => ({
    name,
    description: isJsonObject(schema) && typeof schema.description === "string" ? schema.description : undefined,
    required: Array.isArray(required) && required.includes(name),
  }));
}
