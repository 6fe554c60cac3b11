import { parseExactJson } from "../../lib/exact-json.ts";
import { isJsonObject, type JsonObject } from "../../lib/json.ts";
import { listIn, objectIn, shortened, textIn, textsIn } from "../openapi/document/fields.ts";

export const requestHeaders: Readonly<Record<string, string>> = {
  "content-type": "application/json",
  accept: "application/graphql-response+json, application/json;q=0.9",
};

export interface GraphqlError {
  readonly message: string;
  /** The field at which it arose. Empty if the whole request failed. */
  readonly path: readonly string[];
  /** What the server calls this kind of error, in whichever key it uses. */
  readonly labels: readonly string[];
  /** It points at a place in the query. */
  readonly isLocated: boolean;
  readonly extensions: JsonObject;
}

export interface GraphqlResponse {
  /** Absent if the operation was never begun. */
  readonly data: unknown;
  readonly errors: readonly GraphqlError[];
}

const maxErrors = 1000;
const maxShownErrors = 5;
const maxMessageLength = 500;

/** Gives nothing for a body that is no GraphQL response, such as a proxy's page. */
export function parseResponse(text: string): GraphqlResponse | undefined {
  let body: unknown;
  try {
    body = parseExactJson(text);
  } catch {
    return undefined;
  }
  if (!isJsonObject(body)) return undefined;
  const errors = [body.errors ?? []].flat().slice(0, maxErrors).map(errorOf);
  return "data" in body || errors.length > 0 ? { data: body.data, errors } : undefined;
}

function errorOf(written: unknown): GraphqlError {
  const error = objectIn(written);
  const extensions = objectIn(error.extensions);
  const { code, errorType, classification, type } = extensions;
  return {
    message: shortened(textIn(error.message ?? written) || "The API gave no message.", maxMessageLength),
    // GitHub gives a fault in the query a path too, which begins with the operation's kind and name.
    path: /^(query|mutation) /.test(textIn(listIn(error.path)[0])) ? [] : textsIn(listIn(error.path)),
    labels: textsIn([code, error.type, error.errorType, errorType, classification, type, error.code]),
    isLocated: listIn(error.locations).length > 0,
    extensions,
  };
}

/** The first few distinct messages, each with its place and its label. One error for each item of a list counts once. */
export function summaryOf(errors: readonly GraphqlError[]): string {
  const distinct = new Map<string, string>();
  for (const { message, path, labels } of errors) {
    const line = `${path.length > 0 ? `${shortened(path.join("."), 200)}: ` : ""}${message}`;
    if (!distinct.has(message)) distinct.set(message, labels[0] ? `${line} (${shortened(labels[0], 60)})` : line);
  }
  const shown = [...distinct.values()].slice(0, maxShownErrors);
  return shown.join("; ") + (errors.length > shown.length ? `; and ${errors.length - shown.length} more` : "");
}
