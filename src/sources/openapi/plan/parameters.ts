import type { JsonObject } from "../../../lib/json.ts";
import { TooComplexError } from "../document/budget.ts";
import { flagIn, listIn, objectIn, shortened, textIn } from "../document/fields.ts";
import type { Operation } from "../document/operations.ts";
import type { References } from "../document/references.ts";
import { modernParameter } from "../document/swagger.ts";
import { isJsonType } from "../wire/media.ts";
import { type Style, styleOf } from "../wire/styles.ts";
import type { Named } from "./argument-names.ts";
import { described, type RequestSchemas } from "./schemas.ts";

const places = ["path", "query", "querystring", "header", "cookie"] as const;
export type Place = (typeof places)[number];

export interface Parameter extends Style {
  readonly name: string;
  readonly place: Place;
  readonly schema: JsonObject;
  readonly isRequired: boolean;
  /** It is sent as JSON text. */
  readonly isJson: boolean;
  /** An app's wildcard, which may hold slashes. */
  readonly spansSegments: boolean;
  /** Azure's `x-ms-skip-url-encoding`: the value is part of a URL already, with its slashes and escapes. */
  readonly isEncoded: boolean;
}

/** Whether only the config may set this parameter. */
export type IsReserved = (place: Place, name: string) => boolean;

/** Ignores case, as some servers do. */
export function reserving(parameters: readonly Named[]): IsReserved {
  const reserved = new Set(parameters.map(({ place, name }) => `${place} ${name.toLowerCase()}`));
  return (place, name) => reserved.has(`${place} ${name.toLowerCase()}`);
}

export const placeholders: RegExp = /\{([^{}]+)\}/g;

const transport =
  /^(accept(-encoding)?|connection|content-(length|type)|cookie|expect|host|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;
const rerouting = /^(x-(http-)?method(-override)?|x-(original|rewrite)-url|forwarded|x-forwarded-.*|x-real-ip)$/;
const credential = /authorization|api[-_]?key|(auth|access|private|security)[-_]?token/;

/** Whether a header is HTTP's own, or would turn the request into another operation's. */
export function steersRequest(header: string): boolean {
  return transport.test(header) || rerouting.test(header);
}

/** An operation's parameters with its path's, resolved. Its own replace those of the same name and place. */
export function declaredParameters({ node, item }: Operation, references: References): JsonObject[] {
  const written = [...listIn(item.parameters), ...listIn(node.parameters)];
  references.budget.spend(written.length * 4);
  const resolved = written.map((parameter) => modernParameter(references.follow(parameter)));
  const keyOf = ({ name, in: place }: JsonObject): string =>
    `${textIn(place)} ${place === "header" ? textIn(name).toLowerCase() : textIn(name)}`;
  return [...new Map(resolved.map((parameter) => [keyOf(parameter), parameter])).values()];
}

/** The parameters that become arguments. The path decides which path parameters there are. */
export function parametersOf(
  path: string,
  declared: readonly JsonObject[],
  schemas: RequestSchemas,
  isReserved: IsReserved,
): Parameter[] {
  const inPath = [...new Set(Array.from(path.matchAll(placeholders), ([, name]) => name))].map(
    (name) =>
      declared.find((parameter) => parameter.in === "path" && textIn(parameter.name) === name) ?? {
        name,
        in: "path",
        schema: { type: ["string", "integer"] },
      },
  );
  const others = declared.filter(({ in: place }) => place !== "path" && place !== "body" && place !== "formData");
  return [...inPath, ...others].flatMap((written: JsonObject) => {
    const name = textIn(written.name);
    const place = places.find((known) => known === textIn(written.in).toLowerCase());
    if (!place || !name || (place === "header" && !/^[\w!#$%&'*+.^`|~-]+$/.test(name))) {
      if (!flagIn(written.required)) return [];
      throw new Error(`its required parameter "${shortened(name, 80)}" has no valid name or place`);
    }
    const lower = name.toLowerCase();
    if (isReserved(place, name) || (place === "header" && (steersRequest(lower) || credential.test(lower)))) return [];
    const [mediaType = "", media] = Object.entries(objectIn(written.content))[0] ?? [];
    const style = styleOf(written, place);
    return {
      name,
      place,
      ...style,
      allowReserved: style.allowReserved || isEncoded(written),
      isEncoded: isEncoded(written),
      schema: described(schemas.convert(written.schema ?? objectIn(media).schema), written.description),
      isRequired: place === "path" || flagIn(written.required) === true,
      isJson: isJsonType(mediaType),
      spansSegments: written["x-toolkeep-wildcard"] === true,
    };
  });
}

function isEncoded(parameter: JsonObject): boolean {
  return flagIn(parameter["x-ms-skip-url-encoding"]) === true;
}

/** An operation as others' arguments must avoid it. A parameter that may hold slashes is written `{*name}`. */
export function routeOf(operation: Operation, references: References): Pick<Operation, "method" | "path"> {
  const { method, path } = operation;
  try {
    const declared = path.includes("{") ? declaredParameters(operation, references) : [];
    const names = declared.filter((one) => one.in === "path" && isEncoded(one)).map(({ name }) => textIn(name));
    return { method, path: withWildcards(path, names) };
  } catch (error) {
    if (error instanceof TooComplexError) throw error;
    return { method, path };
  }
}

export function withWildcards(path: string, names: readonly string[]): string {
  return path.replace(placeholders, (whole: string, name: string) => (names.includes(name) ? `{*${name}}` : whole));
}
