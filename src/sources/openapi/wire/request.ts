import type { JsonObject } from "../../../lib/json.ts";
import { objectIn } from "../document/fields.ts";
import { withIntegers } from "../plan/integers.ts";
import { type Parameter, type Place, placeholders } from "../plan/parameters.ts";
import type { RequestPlan } from "../plan/plan.ts";
import { bodyValue, encodeBody, formText } from "./body.ts";
import { stringifyExactly } from "./json.ts";
import { inlineValue, joinPairs, pairsOf, percentEncode } from "./styles.ts";

/** A request before it has a server or credentials. */
export interface WireRequest {
  readonly method: string;
  readonly path: string;
  /** Each `name=value`, encoded. */
  readonly query: readonly string[];
  readonly headers: Headers;
  readonly body?: Buffer<ArrayBuffer>;
  /** It changes nothing, whatever its method, as with a GraphQL query. */
  readonly onlyReads?: boolean;
}

/** Takes arguments that have passed the tool's input. */
export function buildRequest(plan: RequestPlan, given: JsonObject): WireRequest {
  const args = objectIn(withIntegers(given, plan, BigInt));
  const headers = new Headers({ accept: plan.accept });
  for (const [parameter, value] of valuesIn(plan, args, "header"))
    headers.set(parameter.name, inlineValue(parameter.name, value, parameter, String));
  const cookies = valuesIn(plan, args, "cookie").flatMap(([parameter, value]) =>
    pairsOf(parameter.name, value, parameter, parameter.style === "cookie" ? keepCookieText : percentEncode),
  );
  if (cookies.length > 0) headers.set("cookie", joinPairs(cookies, "; "));
  const value = bodyValue(plan, args);
  const payload = plan.body && value !== undefined ? encodeBody(plan.body, value) : undefined;
  if (payload) headers.set("content-type", payload.contentType);
  return { method: plan.method, ...targetOf(plan, args), headers, body: payload?.bytes };
}

export function targetOf(plan: RequestPlan, args: JsonObject): Pick<WireRequest, "path" | "query"> {
  const texts = new Map(
    valuesIn(plan, args, "path").map(([parameter, value]) => [parameter.name, pathText(parameter, value)]),
  );
  const filled = plan.path
    .replace(/[^!-~]+|\\/g, percentEncode)
    .replace(placeholders, (_whole: string, name: string) => texts.get(name) ?? texts.get(decodedName(name)) ?? "");
  const [path = "", ...fixed] = filled.split("?");
  const query = [
    fixed.join("?"),
    ...valuesIn(plan, args, "query").map(([parameter, value]) => joinPairs(pairsOf(parameter.name, value, parameter))),
    ...valuesIn(plan, args, "querystring").map(([, value]) =>
      typeof value === "string" ? percentEncode(value) : formText(objectIn(value)),
    ),
  ];
  return { path, query: query.flatMap((part) => part.split("&")).filter(Boolean) };
}

export function pathText(parameter: Parameter, value: unknown): string {
  const text = inlineValue(parameter.name, value, parameter, percentEncode);
  if (parameter.isEncoded) return keepEscapes(text.replaceAll("%2F", "/").replace(/^\/(?=.)/, ""));
  return parameter.spansSegments ? text.replaceAll("%2F", "/") : text;
}

/** Undoes the second encoding of a value's own escapes. They are put in upper case, in which the checks look for them. */
function keepEscapes(text: string): string {
  return text.replace(/%25([\da-f]{2})/gi, (_whole: string, hex: string) => `%${hex.toUpperCase()}`);
}

/** The name of an encoded `name=value`. */
export function decodedName(pair: string): string {
  return [...new URLSearchParams(pair).keys()][0] ?? "";
}

function valuesIn({ parameters }: RequestPlan, args: JsonObject, place: Place): [Parameter, unknown][] {
  return [...parameters].flatMap(([argument, parameter]): [Parameter, unknown][] => {
    const value = Object.hasOwn(args, argument) ? args[argument] : undefined;
    if (parameter.place !== place || value === undefined || value === null) return [];
    return [[parameter, parameter.isJson ? stringifyExactly(value) : value]];
  });
}

/** The style `cookie` encodes nothing, but a value must not be able to end its cookie. */
function keepCookieText(text: string): string {
  return text.replace(/[^!-~]+|;/g, percentEncode);
}
