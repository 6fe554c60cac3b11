import {
  INVALID_PARAMS,
  type ListResourcesResult,
  type ListResourceTemplatesResult,
  ProtocolError,
  type ReadResourceResult,
  UriTemplate,
} from "@modelcontextprotocol/server";
import { isJsonObject, type JsonObject, toJson } from "../../lib/json.ts";
import { type UriMatcher, uriMatcher } from "../../lib/uri-template.ts";
import { isContent } from "../../model/content.ts";
import type { View } from "../../policy/view.ts";
import type { Resource } from "../../registry/readers.ts";
import type { Ended } from "./calls.ts";
import { valueOrError } from "./errors.ts";
import { listCaching } from "./tool-list.ts";

const maxUriLength = 2048;
/** Each template matches in linear time, but a server may list any number of them. */
const matchingMs = 250;
const matchers = new WeakMap<Resource["definition"], UriMatcher>();

export interface Match {
  readonly resource: Resource;
  readonly variables: Record<string, string> & { uri: string };
}

export function listResources(view: View): ListResourcesResult {
  const fixed = view.resources.filter((resource) => !isTemplate(resource));
  return { resources: fixed.map((each) => ({ uri: each.definition.uri, ...describe(each) })), ...listCaching };
}

export function listTemplates(view: View): ListResourceTemplatesResult {
  const templates = view.resources.filter(isTemplate);
  const resourceTemplates = templates.map((each) => ({ uriTemplate: each.definition.uri, ...describe(each) }));
  return { resourceTemplates, ...listCaching };
}

/** Finds the resource at a URI, even one that the caller may not read. Fixed URIs win over templates. */
export function findResource(view: View, uri: string): Match | undefined {
  return matchOf(view, uri, performance.now() + matchingMs);
}

function matchOf({ catalogue: { resources } }: View, uri: string, deadline: number): Match | undefined {
  const fixed = resources.find((resource) => resource.definition.uri === uri && !isTemplate(resource));
  if (fixed) return { resource: fixed, variables: { uri } };
  for (const resource of uri.length > maxUriLength ? [] : resources.filter(isTemplate)) {
    if (performance.now() > deadline) return undefined;
    const variables = variablesIn(uri, resource);
    if (variables) return { resource, variables: { ...variables, uri } };
  }
  return undefined;
}

export function noSuchResource(uri: string): ProtocolError {
  const clipped = uri.slice(0, maxUriLength);
  return new ProtocolError(INVALID_PARAMS, `There is no resource at ${JSON.stringify(clipped)}.`, { uri: clipped });
}

/** Returns the URIs that the caller may read, under one shared timeout. */
export function watchable(view: View, uris: readonly unknown[]): unknown[] {
  const deadline = performance.now() + matchingMs;
  return uris.filter((uri) => {
    const match = typeof uri === "string" && matchOf(view, uri, deadline);
    return match && view.allows(match.resource.reader);
  });
}

/** Removes from a `subscriptions/listen` request the resources that its caller may not read. */
export function narrowListen({ method, params }: JsonObject, view: View): void {
  const filter = method === "subscriptions/listen" && isJsonObject(params) && params.notifications;
  if (!isJsonObject(filter) || !Array.isArray(filter.resourceSubscriptions)) return;
  filter.resourceSubscriptions = watchable(view, filter.resourceSubscriptions.slice(0, maxWatched));
}

/** For one session, or one `subscriptions/listen`. */
export const maxWatched = 256;

export function readResult(
  { resource, variables: { uri } }: Match,
  { result: { outcome } }: Ended,
): ReadResourceResult {
  const value = valueOrError(outcome, { uri });
  const { mimeType } = resource.definition;
  if (typeof value === "string") return { contents: [{ uri, mimeType: mimeType ?? "text/plain", text: value }] };
  if (!isContent(value)) return { contents: [{ uri, mimeType: mimeType ?? "application/json", text: toJson(value) }] };
  const contents = value.blocks.flatMap((block): ReadResourceResult["contents"] => {
    if (block.type === "resource") return [block.resource];
    if (block.type === "text") return [{ uri, mimeType, text: block.text }];
    return block.type === "resource_link" ? [] : [{ uri, mimeType: block.mimeType, blob: block.data }];
  });
  return { contents };
}

function variablesIn(uri: string, { definition }: Resource): Record<string, string> | undefined {
  const match = matchers.get(definition) ?? uriMatcher(definition.uri);
  matchers.set(definition, match);
  try {
    const found = match(uri);
    if (!found) return undefined;
    return Object.fromEntries(Object.entries(found).map(([name, value]) => [name, decodeURIComponent(value)]));
  } catch {
    // An invalid `%` in the URI.
    return undefined;
  }
}

function isTemplate({ definition }: Resource): boolean {
  return UriTemplate.isTemplate(definition.uri);
}

function describe({ definition: { name, title, description, mimeType, traits } }: Resource): { name: string } {
  const entry = { name, title, description, mimeType, ...traits?.listing };
  return entry;
}
