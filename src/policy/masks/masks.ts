import type { Settings } from "../../config/settings.ts";
import { toJson } from "../../lib/json.ts";
import { type Content, isContent } from "../../model/content.ts";
import type { Failure } from "../../model/errors.ts";
import { type Mask, maskMarker } from "../../model/mask.ts";
import { type Outcome, success } from "../../model/outcome.ts";
import type { Principal } from "../../model/principal.ts";
import type { Tool } from "../../model/tool.ts";
import { compileOverrides, overrideFor } from "../../registry/overrides.ts";
import { Masker } from "./masker.ts";

/** Who reads the value. Without a reader, no role is exempt. */
type Reader = Pick<Principal, "roles"> | undefined;

/** For each tool, a masker for each combination of its masks. */
const maskers = new WeakMap<readonly Mask[], Map<string, Masker>>();

/** The masker for the masks of a tool that a reader is not exempt from, if there are any. */
export function maskerFor({ masks }: Pick<Tool, "masks">, reader: Reader): Masker | undefined {
  const applying = masks?.filter(({ exceptRoles }) => !exceptRoles?.some((role) => reader?.roles?.includes(role)));
  if (!masks || !applying?.length) return undefined;
  const key = applying.map((mask) => masks.indexOf(mask)).join();
  const known = maskers.get(masks) ?? new Map<string, Masker>();
  const masker = known.get(key) ?? new Masker(applying);
  maskers.set(masks, known.set(key, masker));
  return masker;
}

/** Masks a stored outcome for someone other than its caller. It goes by the tool's name, since this process may lack the tool. */
export function maskStored(outcome: Outcome, tool: string, reader: Reader, { toolOverrides }: Settings): Outcome {
  const masker = maskerFor(overrideFor(tool, compileOverrides(toolOverrides)), reader);
  return masker ? maskOutcome(outcome, masker) : outcome;
}

/** Something that a tool gave, as this reader may see it. */
export function maskValue<Value>(tool: Tool, reader: Reader, value: Value): Value {
  const masker = maskerFor(tool, reader);
  return masker && value !== undefined ? (masker.mask(JSON.parse(toJson(value))) as Value) : value;
}

/** Masks a value with its notes, or a failure's message and details. */
export function maskOutcome(outcome: Outcome, masker: Masker): Outcome {
  if (!outcome.ok) return { ok: false, error: maskFailure(outcome.error, masker) };
  const { value, notes = [] } = outcome;
  if (isContent(value)) return maskContent(value, notes, masker);
  const [masked, maskedNotes] = masker.mask(JSON.parse(toJson([value, notes]))) as [unknown, string[]];
  return success(masked, maskedNotes);
}

/** The keys of MCP's own blocks, such as `text` and `name`, are not fields of the data, so only their values are masked. */
function maskContent(value: Content, notes: readonly string[], masker: Masker): Outcome {
  const blocks: Record<string, unknown>[] = JSON.parse(toJson(value.blocks));
  const holders = blocks.flatMap((block) => (block.type === "resource" ? [block, Object(block.resource)] : [block]));
  const slots = holders.flatMap((holder) =>
    Object.keys(holder).flatMap((key) =>
      ["type", "mimeType", "data", "resource"].includes(key) ? [] : { holder, key },
    ),
  );
  const parts = [notes, value.structured, value.meta, slots.map(({ holder, key }) => holder[key])];
  const masked = masker.mask(JSON.parse(toJson(parts))) as [string[], unknown, Content["meta"], unknown[]];
  for (const [at, { holder, key }] of slots.entries()) holder[key] = masked[3][at];
  const structured = value.structured === undefined ? undefined : masked[1];
  return success({ ...value, blocks, structured, meta: value.meta && masked[2] }, masked[0]);
}

function maskFailure(error: Failure, masker: Masker): Failure {
  const parts = [error.message, error.reason, error.detail];
  const [message, reason, detail] = masker.mask(JSON.parse(toJson(parts))) as [string, string, object];
  const asList = ([field, messages]: [string, unknown]): [string, string[]] => [
    field,
    Array.isArray(messages) ? messages : [maskMarker()],
  ];
  return {
    ...error,
    message,
    ...(error.reason && { reason }),
    ...(error.detail && { detail: Object.fromEntries(Object.entries(detail).map(asList)) }),
  };
}
