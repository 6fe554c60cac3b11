import { messageOf } from "../../../lib/errors.ts";
import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import type { ToolContext } from "../../../model/context.ts";
import { ToolError } from "../../../model/errors.ts";
import { codeForStatus, retryAfterSeconds } from "../../../model/http-status.ts";
import { invalid } from "../../../model/schema/issues.ts";
import { standardIssues } from "../../../model/schema/standard.ts";
import { objectIn, textIn } from "../../openapi/document/fields.ts";
import type { Reply } from "../../openapi/wire/reply.ts";
import type { Procedure } from "../app.ts";

const maxMessageLength = 1000;

/** Converts tRPC's reply to a tool's result, or throws a `ToolError`. The app's middleware may have answered in its place. */
export async function resultOf(
  reply: Reply,
  procedure: Procedure,
  isWrapped: boolean,
  ctx: ToolContext,
): Promise<unknown> {
  const { status } = reply;
  const { output } = procedure.transformer;
  const writes = procedure.type === "mutation";
  let text: string;
  try {
    text = Buffer.from(await reply.arrayBuffer()).toString();
  } catch (error) {
    if (!writes || status >= 300) throw error;
    ctx.note(`It worked, so do not repeat it. Its reply could not be read: ${messageOf(error)}`);
    return { status };
  }
  const body = objectIn(attempt(() => JSON.parse(text)));
  if (status < 300 && isJsonObject(body.result)) {
    const value = body.result.data === undefined ? undefined : output.deserialize(body.result.data);
    return value === undefined ? { status } : value;
  }
  const error = objectIn(attempt(() => output.deserialize(body.error)));
  const { code, httpStatus = status } = objectIn(error.data);
  const failed = Number(httpStatus);
  if (failed < 400) {
    const message = `The app answered HTTP ${status}, but not as tRPC does. Check the path that its router is given under.`;
    throw new ToolError("UPSTREAM_ERROR", message, writes ? { outcomeUnknown: true } : {});
  }
  const plain = reply.headers.get("content-type")?.startsWith("text/plain") ? text : "";
  // A 500 holds the text of whatever was thrown.
  const said = failed === 500 ? "" : textIn(error.message) || textIn(body.message) || textIn(body.error) || plain;
  const issues = failed === 400 ? issuesIn(said, isWrapped) : [];
  if (issues.length > 0) throw ToolError.from(invalid(standardIssues(issues)).error);
  const label = typeof code === "string" ? code : `HTTP ${failed}`;
  const wait = retryAfterSeconds(reply.headers.get("retry-after"));
  throw new ToolError(
    failed === 402 ? "FORBIDDEN" : failed === 499 ? "TIMEOUT" : codeForStatus(failed),
    said && said !== label ? `${label}: ${said.slice(0, maxMessageLength)}` : `The app answered ${label}.`,
    {
      ...(wait && { retryAfterSeconds: wait }),
      // tRPC also answers 500 when a mutation has run and its output fails validation.
      ...(writes && [408, 499, 500, 502, 504].includes(failed) && { outcomeUnknown: true }),
    },
  );
}

/** The message of Zod's error is its issues, as JSON. */
function issuesIn(message: string, isWrapped: boolean): { message: string; path: string[] }[] {
  const listed: JsonObject[] = [attempt(() => JSON.parse(message))].flat().map(objectIn);
  return listed.flatMap(({ message, path }) =>
    typeof message === "string" && Array.isArray(path)
      ? { message, path: [...(isWrapped ? ["input"] : []), ...path.map(String)] }
      : [],
  );
}

function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return undefined;
  }
}
