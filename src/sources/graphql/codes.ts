import type { ErrorCode } from "../../model/errors.ts";
import { codeForStatus } from "../../model/http-status.ts";
import { objectIn } from "../openapi/document/fields.ts";
import { snakeCase } from "../openapi/names.ts";
import type { GraphqlError } from "./response.ts";

/** GraphQL has no standard codes. These match the usual words, in snake_case. The first match wins. */
const vocabulary: readonly [RegExp, ErrorCode][] = [
  [/rate_?limit|throttl|too_many_requests|resource_exhausted/, "RATE_LIMITED"],
  [/time_?out|timed_out|deadline/, "TIMEOUT"],
  [/internal|unexpected|unavailable|downstream|subrequest/, "UPSTREAM_ERROR"],
  [/unauth|not_auth|forbidden|denied|permission|scopes?$|jwt|authentication|token/, "FORBIDDEN"],
  [/not_?found|does_not_exist/, "NOT_FOUND"],
  [/already_exists|conflict|duplicate|not_unique/, "ALREADY_EXISTS"],
  [
    /^bad_|invalid|validation|parse_|unprocessable|constraint|precondition|undefined_field|argument|^max_|pagination/,
    "INVALID_INPUT",
  ],
];

/** The code that an error states, by its label or by an HTTP status among its extensions. */
export function codeOf({ labels, extensions }: GraphqlError): ErrorCode | undefined {
  const { http, originalError, response, status, statusCode, code } = extensions;
  // NestJS labels most of its HTTP exceptions an internal error, and keeps their status beside that.
  const statuses = [objectIn(originalError).statusCode, objectIn(response).statusCode, status, statusCode, code];
  const stated = [...statuses, objectIn(http).status].map(Number).find((one) => one >= 400 && one < 600);
  const named = labels.flatMap((label) => vocabulary.find(([words]) => words.test(snakeCase(label)))?.[1] ?? [])[0];
  return stated && (!named || named === "UPSTREAM_ERROR") ? codeForStatus(stated) : named;
}
