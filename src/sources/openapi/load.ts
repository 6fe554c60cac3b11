import { type ApiSettings, configuredOrigins } from "../../config/sections/apis.ts";
import type { ApiCredentials } from "../../credentials/api.ts";
import type { Egress, EgressScope } from "../../isolation/egress/egress.ts";
import type { Fetch } from "../../model/context.ts";
import { reservedParameters, withCredential } from "./credentials.ts";
import { destinations } from "./destination.ts";
import { isRemote } from "./document/files.ts";
import { type ApiDocument, loadDocument } from "./document/load.ts";
import { operationsIn } from "./document/operations.ts";
import { schemesIn } from "./document/security.ts";
import { distinctNames, documentNames, namesBefore } from "./names.ts";
import { probeAmong } from "./probe.ts";
import type { Reachability } from "./reachability.ts";
import { Selection } from "./selection.ts";
import { type Converted, convertOperations } from "./tools.ts";

export interface LoadOptions {
  readonly egress: Egress;
  readonly credentials: ApiCredentials;
  readonly reachability: Reachability;
  readonly maxBytes: number;
  readonly signal: AbortSignal;
}

/** One attempt to turn an `apis:` entry into tools. */
export function loadApi(
  settings: ApiSettings,
  options: LoadOptions,
): Promise<{ result: Converted; isComplete: boolean }> {
  const { spec, specRoot } = settings;
  const { egress, credentials, reachability, maxBytes, signal } = options;
  const scope = egress.open(isRemote(spec) ? [spec] : [], { signal }, { maxBytes });
  const home = isRemote(spec)
    ? configuredOrigins(settings).find((origin) => origin === URL.parse(spec)?.origin)
    : undefined;
  const fetch = authenticatedFetch(scope, home, credentials);
  return loadDocument({ spec, specRoot, maxBytes, fetch }, (document) =>
    convertDocument(settings, document, credentials, reachability),
  );
}

export function convertDocument(
  settings: ApiSettings,
  document: ApiDocument,
  credentials: ApiCredentials,
  reachability?: Reachability,
): Converted {
  const { name, timeoutSeconds } = settings;
  const { operations, errors } = operationsIn(document.root, document.references);
  const names = distinctNames(operations, documentNames);
  const selection = new Selection(settings);
  const allNames: string[] = [];
  const chosen = operations.flatMap((operation) => {
    const own = names.get(operation) ?? "";
    const lost = namesBefore(own, documentNames(operation));
    const choice = { name: `${name}.${own}`, lostNames: lost.map((part) => `${name}.${part}`), timeoutSeconds };
    allNames.push(choice.name, ...choice.lostNames);
    return selection.keeps(operation, [choice.name, own, ...choice.lostNames, ...lost])
      ? [[operation, choice] as const]
      : [];
  });
  if (chosen.length === 0) {
    const warnings = operations.length > 0 ? [] : ["the document has no operations"];
    return selection.finish({ tools: [], skipped: errors, warnings }, allNames);
  }
  const destinationOf = destinations(settings, document, credentials, reachability);
  const { tools, skipped, warnings } = convertOperations({
    document,
    all: operations,
    chosen: new Map(chosen),
    isReserved: reservedParameters(credentials, schemesIn(document.root)),
    checksFormats: false,
    destinationOf,
  });
  const read = settings.perUser && probeAmong(chosen.map(([operation]) => operation));
  const probeUrl = read && destinationOf(read).base + read.path;
  return { ...selection.finish({ tools, skipped: [...errors, ...skipped], warnings }, allNames), probeUrl };
}

/** Retries with the credentials, since many APIs protect their own document. */
function authenticatedFetch({ fetch }: EgressScope, home: string | undefined, credentials: ApiCredentials): Fetch {
  return async (input, init) => {
    const url = new URL(String(input));
    const response = await fetch(url, init);
    if (![401, 403, 404].includes(response.status) || credentials.isEmpty || url.origin !== home) return response;
    await response.body?.cancel();
    const query = url.search.slice(1).split("&").filter(Boolean);
    const { headers, search } = withCredential({ ...init, query }, await credentials.get());
    url.search = search;
    return fetch(url, { ...init, headers });
  };
}
