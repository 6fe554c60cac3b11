import { type CallToolResult, type ContentBlock, specTypeSchemas } from "@modelcontextprotocol/server";
import { isCut } from "../../features/catalogue/results/cap.ts";
import { isJsonObject } from "../../lib/json.ts";
import { isContent } from "../../model/content.ts";
import { failureOnWire } from "../../model/outcome.ts";
import type { Ended } from "./calls.ts";
import { withoutProtocolKeys } from "./exchange.ts";
import { isWrapped } from "./tool-list.ts";

/** A result as `tools/call` gives it. */
export function toolResult({ result: ended, tool }: Ended): CallToolResult {
  const { outcome, info } = ended;
  if (!outcome.ok) return { content: [textBlock(JSON.stringify(failureOnWire(outcome.error)))], isError: true };
  const { value, notes } = outcome;
  const output = tool?.output?.advertised;
  const result: CallToolResult = { content: [] };
  let structured: unknown;
  if (isContent(value)) {
    result.content = value.blocks.map(checkedBlock);
    if (isJsonObject(value.meta)) result._meta = withoutProtocolKeys(value.meta);
    structured = value.structured;
  } else {
    const { text } = ended;
    result.content = [textBlock(text)];
    if (output && !info.isWithheld) structured = typeof value === "string" ? value : JSON.parse(text);
  }
  if (output && structured !== undefined) {
    if (isWrapped(output) && !isCut(structured)) result.structuredContent = { result: structured };
    else if (isJsonObject(structured)) result.structuredContent = structured;
  }
  if (output) result.structuredContent ??= {};
  else if (tool?.traits.app?.hasApp && isJsonObject(structured)) result.structuredContent = structured;
  if (notes) result.content.push(...notes.map(textBlock));
  return result;
}

/** A client refuses a whole result over one bad block, and would then repeat a write that worked. */
export function checkedBlock(block: unknown): ContentBlock {
  const checked = specTypeSchemas.ContentBlock["~standard"].validate(block);
  return checked.issues
    ? textBlock("(A block of this result is left out: it is not valid MCP content.)")
    : checked.value;
}

function textBlock(text: string): ContentBlock {
  return { type: "text", text };
}
