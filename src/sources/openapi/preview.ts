import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { ToolError } from "../../model/errors.ts";
import type { PreviewResult } from "../../model/preview.ts";
import type { CallContext } from "../../pipeline/call.ts";
import type { RequestPlan } from "./plan/plan.ts";
import { bodyValue } from "./wire/body.ts";
import { essenceOf } from "./wire/media.ts";

/** The tool of a path's GET. */
export interface Reader {
  readonly name: string;
  readonly plan: RequestPlan;
}

export const previewedMethods: readonly string[] = ["DELETE", "PUT", "PATCH"];

/** Previews a DELETE, PUT or PATCH by calling the same path's GET, which the policy decides like any call. */
export async function previewByGet(
  write: RequestPlan,
  reader: Reader | undefined,
  args: JsonObject,
  ctx: CallContext,
): Promise<PreviewResult> {
  if (!reader) return undefined;
  if (!ctx.running.view.catalogue.find(reader.name))
    throw new ToolError("FORBIDDEN", `${reader.name}, which reads ${write.path}, is disabled.`);
  const shared = sharedArguments(write, reader.plan, args);
  const read = await ctx.call(reader.name, shared);
  const sent = bodyValue(write, args);
  if (!read.ok) {
    const wouldCreate = write.method === "PUT" && read.error.code === "NOT_FOUND" && sent !== undefined;
    if (wouldCreate) return { before: null, after: sent };
    throw new ToolError(read.error.code, `${reader.name} failed: ${read.error.message}`);
  }
  const before = read.value;
  // Arguments that the GET does not take may pick only some of a list's items.
  const isPartOfList = Array.isArray(before) && Object.keys(shared).length < Object.keys(args).length;
  if (write.method === "DELETE") return isPartOfList ? { current: before } : { before };
  if (isJsonObject(before) && isJsonObject(sent) && write.body?.format !== "file")
    return { before, after: updated(write, before, sent) };
  // The effect of a JSON Patch, or of a request with no body, is the API's to work out.
  return write.method === "PUT" && sent !== undefined ? { before, after: sent } : { current: before };
}

/** The GET's arguments: those of the write that are sent under the same name, in the same place. */
function sharedArguments(write: RequestPlan, read: RequestPlan, args: JsonObject): JsonObject {
  const given = new Map(
    [...write.parameters].map(([argument, { place, name }]) => [`${place} ${name}`, args[argument]]),
  );
  const pairs = [...read.parameters].map(([argument, { place, name }]) => [argument, given.get(`${place} ${name}`)]);
  return Object.fromEntries(pairs.filter(([, value]) => value !== undefined));
}

/** A PUT replaces every field that its body can hold, and leaves those that the server keeps, such as an id. */
function updated({ method, body, fields }: RequestPlan, before: JsonObject, sent: JsonObject): unknown {
  if (method === "PATCH") return merged(before, sent, essenceOf(body?.mediaType ?? "").endsWith("merge-patch+json"));
  if (!body?.isFlat) return sent;
  const writable = new Set(fields.values());
  const kept = Object.entries(before).filter(([name]) => !writable.has(name) || Object.hasOwn(sent, name));
  return { ...Object.fromEntries(kept), ...sent };
}

/** Merges as RFC 7396 does. Outside a merge patch, `null` is a value like any other. */
function merged(target: unknown, patch: unknown, nullRemoves: boolean): unknown {
  if (!isJsonObject(patch)) return patch;
  const members = new Map(Object.entries(isJsonObject(target) ? target : {}));
  for (const [name, value] of Object.entries(patch)) {
    if (value === null && nullRemoves) members.delete(name);
    else members.set(name, merged(members.get(name), value, nullRemoves));
  }
  return Object.fromEntries(members);
}
