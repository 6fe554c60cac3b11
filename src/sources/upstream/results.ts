import { z } from "zod";
import { parseExactJson } from "../../lib/exact-json.ts";
import type { JsonObject } from "../../lib/json.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { type Content, type ContentBlock, content } from "../../model/content.ts";
import { errorCodes, ToolError } from "../../model/errors.ts";
import { success } from "../../model/outcome.ts";
import { Result } from "../../model/result.ts";
import type { CallContext } from "../../pipeline/call.ts";
import { clipped, codeForRefusal } from "./errors.ts";
import type { Relink } from "./names.ts";
import { passedMeta } from "./relay.ts";

/** Converts a tool's result. A lone text block becomes a plain value, but clients still get the original text. */
export function resultValue(result: JsonObject, relink: Relink, secrets: Secrets, ctx: CallContext): unknown {
  const { output } = ctx.running.invocation.tool;
  // The SDK has validated them.
  const blocks = (result.content ?? []) as ContentBlock[];
  // Some servers write null for a field that they leave out.
  const structured = output ? result.structuredContent : (result.structuredContent ?? undefined);
  const meta = passedMeta(result._meta);
  // Not every client reads structured content.
  if (blocks.length === 0 && structured !== undefined) blocks.push({ type: "text", text: JSON.stringify(structured) });
  if (result.isError) throw failureIn(blocks);
  const [only] = blocks;
  const isBare = blocks.length === 1 && structured === undefined && !meta && !output;
  if (!isBare || only?.type !== "text" || only.annotations || only._meta) {
    return { ...content(), blocks: blocks.map(relink), structured, meta } satisfies Content;
  }
  const parsed = parsedJson(only.text);
  if (!parsed) return only.text;
  if (parsed.json === only.text) return parsed.value;
  return new Result(success(parsed.value), {
    verbatim: { json: parsed.json, text: secrets.of(ctx.caller.personId).scrub(only.text) },
  });
}

function parsedJson(text: string): { value: unknown; json: string } | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value = parseExactJson(text);
    return { value, json: JSON.stringify(value) };
  } catch {
    return undefined;
  }
}

/** An error from another Toolkeep. Its ids are meaningless here, and are dropped. */
const toolkeepFailure = z.object({
  code: z.enum(errorCodes),
  error: z.string(),
  detail: z.record(z.string(), z.array(z.string())).optional().catch(undefined),
  retry_after_s: z.number().positive().optional().catch(undefined),
  outcome_unknown: z.boolean().optional(),
  status: z.string().optional().catch(undefined),
  reason: z.string().optional(),
});

function failureIn(blocks: readonly ContentBlock[]): ToolError {
  const texts = blocks.flatMap((block) => (block.type === "text" ? [block.text] : []));
  const { data: ours } = toolkeepFailure.safeParse(parsedJson(texts[0] ?? "")?.value);
  if (ours?.code === "APPROVAL_PENDING") {
    const message = "The call awaits a human's approval at the gateway behind this one. Repeat it later, unchanged.";
    return new ToolError(ours.code, message, { status: ours.status });
  }
  if (ours) {
    const { code, error, retry_after_s: retryAfterSeconds, outcome_unknown: outcomeUnknown, ...facts } = ours;
    return new ToolError(code, error, { ...facts, retryAfterSeconds, outcomeUnknown });
  }
  const message = texts.join("\n") || "The tool failed, and gave no reason.";
  // The official SDKs report refused arguments as a failed result, in these words.
  const rpcCode = /^Input validation error/.test(message)
    ? -32602
    : Number(/^MCP error (-3260[12]):/.exec(message)?.[1]);
  return new ToolError(codeForRefusal(rpcCode, clipped(message)), message);
}
