import { isJsonObject, type JsonObject } from "../../../lib/json.ts";
import type { Issue } from "../../../model/schema/issues.ts";
import { listIn, objectIn, textIn } from "../document/fields.ts";
import type { IsReserved, Parameter } from "../plan/parameters.ts";
import type { RequestPlan } from "../plan/plan.ts";
import { bodyValue } from "./body.ts";
import { pathText, targetOf } from "./request.ts";
import { inlineValue } from "./styles.ts";

/** Returns the path of another operation that the request would reach instead. */
export type Shadowing = (filledPath: string) => string | undefined;

const overridesMethod = "must not set _method, which would make this another operation";

/** Finds what the schema cannot. It runs before anyone is asked to approve the call. */
export function wireIssues(plan: RequestPlan, args: JsonObject, shadowing: Shadowing, isReserved: IsReserved): Issue[] {
  const issues = [...plan.parameters].flatMap(([path, parameter]) => {
    const value = Object.hasOwn(args, path) ? args[path] : undefined;
    const message = parameterError(parameter, value) ?? keyError(parameter, value, isReserved);
    return message ? [{ path, message }] : [];
  });
  issues.push(...wireNamesIn(plan, args));
  if (issues.length > 0) return issues;
  const blamed = [...plan.parameters].findLast(([, { place }]) => place === "path")?.[0] ?? "";
  const rival = shadowing(targetOf(plan, args).path);
  if (rival) return [{ path: blamed, message: `would make this a call to ${rival}, which is another operation` }];
  return bodyIssues(plan, bodyValue(plan, args));
}

/** A renamed field that is given by its wire name would bypass its schema and conditions. */
function wireNamesIn({ body, fields, parameters }: RequestPlan, args: JsonObject): Issue[] {
  if (!body?.isFlat) return [];
  return [...fields]
    .filter(([, field]) => Object.hasOwn(args, field) && !fields.has(field) && !parameters.has(field))
    .map(([argument, field]) => ({ path: field, message: `must be given as ${argument}` }));
}

function parameterError(parameter: Parameter, value: unknown): string | undefined {
  if (parameter.place === "path") {
    const text = pathText(parameter, value);
    // A rule about `prod` would not hold for `%70rod`, nor the check below for `%2E%2E`.
    const needless = text.match(/%[2-7][\dA-F]/g)?.find((one) => /[\w.~-]/.test(decodeURIComponent(one)));
    if (needless) return `must have "${decodeURIComponent(needless)}" in place of ${needless}`;
    // A proxy or a server may decode a slash first, and resolve the dots after.
    const climbs = text.split(/\/|%2F|%5C/).includes("..");
    const isBlank = text.split("/").some((segment) => segment === "" || segment === ".");
    return climbs || isBlank ? 'must not be empty or ".", nor have a segment ".."' : undefined;
  }
  const isUnsendable =
    parameter.place === "header" && /[^\t -~\xa0-\xff]/.test(inlineValue("", value, parameter, String));
  return isUnsendable ? "must be one line of Latin-1 text, since it is sent as a header" : undefined;
}

/** The keys of an exploded object become parameters of their own, which the document never declared. */
function keyError(
  { place, style, explode, isJson }: Parameter,
  value: unknown,
  isReserved: IsReserved,
): string | undefined {
  const isSpread =
    place === "querystring" || ((place === "query" || place === "cookie") && explode && style !== "deepObject");
  const keys = isSpread && !isJson ? Object.keys(objectIn(value)) : [];
  if (keys.includes("_method")) return overridesMethod;
  const reserved = keys.find((key) => isReserved(place === "cookie" ? place : "query", key));
  return reserved && `must not set ${reserved}, which only the config sets`;
}

function bodyIssues({ method, body, fields }: RequestPlan, value: unknown): Issue[] {
  if (!body || !isJsonObject(value)) return [];
  const [whole = "body"] = fields.keys();
  if (body.format === "file") return fileIssues(value, whole);
  if (method === "POST" && Object.hasOwn(value, "_method") && !objectIn(body.schema.properties)._method)
    return [{ path: body.isFlat ? "" : whole, message: overridesMethod }];
  const argumentsByField = new Map([...fields].map(([argument, field]) => [field, argument]));
  const pathOf = (field: string): string =>
    body.isFlat ? (argumentsByField.get(field) ?? field) : `${whole}.${field}`;
  // The schema of an optional body's fields requires none of them, since the whole body may be left out.
  const missing = listIn(body.schema.required)
    .map(textIn)
    .filter((field) => !Object.hasOwn(value, field));
  return [
    ...missing.map((field) => ({ path: pathOf(field), message: "is required" })),
    ...[...body.files].flatMap((field) =>
      [value[field]].flat().flatMap((file) => fileIssues(objectIn(file), pathOf(field))),
    ),
  ];
}

/** Node decodes anything as base64, and would send other bytes than were meant. */
function fileIssues({ base64, mime_type: type }: JsonObject, path: string): Issue[] {
  const digits = textIn(base64)
    .replace(/[\r\n]/g, "")
    .replace(/={1,2}$/, "");
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1)
    return [{ path: `${path}.base64`, message: "must be base64" }];
  const isType = type === undefined || /^[\w.+-]+\/[\w.+-]+(;[ -~]*)?$/.test(textIn(type));
  return isType ? [] : [{ path: `${path}.mime_type`, message: "must be a media type, such as image/png" }];
}
