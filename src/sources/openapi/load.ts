import { type ApiSettings, configuredOrigins } from "../../config/sections/apis.ts";
import type { ApiCredentials } from "../../credentials/api.ts";
import type { EgressScope } from "../../isolation/egress/egress.ts";
import { takeTurn } from "../../lib/take-turns.ts";
import type { Fetch } from "../../model/context.ts";
import type { ConversionCache } from "./cache.ts";
import type { ConversionSettings, ConvertedDocument } from "./conversion.ts";
import { configuredParameters, withCredential } from "./credentials.ts";
import { destinations } from "./destination.ts";
import { DocumentFiles, isRemote } from "./document/files.ts";
import type { Loaded } from "./document/load.ts";
import type { LoadParts } from "./http-source.ts";
import { unpacker } from "./packed.ts";
import { reserving } from "./plan/parameters.ts";
import { resolverOf } from "./plan/schemas.ts";
import type { Reachability } from "./reachability.ts";
import { type Converted, ToolBuilder } from "./tools.ts";

export interface LoadOptions extends LoadParts<ApiSettings> {
  readonly cache: ConversionCache;
}

const toolsPerTurn = 200;

/** One attempt to turn an `apis:` entry into tools. */
export async function loadApi(settings: ApiSettings, options: LoadOptions): Promise<Loaded<Converted>> {
  const { spec, specRoot } = settings;
  const { egress, credentials, reachability, maxBytes, signal, onRead } = options;
  const scope = egress.open(isRemote(spec) ? [spec] : [], { signal }, { maxBytes });
  const home = isRemote(spec)
    ? configuredOrigins(settings).find((origin) => origin === URL.parse(spec)?.origin)
    : undefined;
  const fetch = authenticatedFetch(scope, home, credentials);
  const files = new DocumentFiles({ spec, specRoot, maxBytes, fetch, onRead });
  const { result, isComplete } = await conversionOf(files, conversionSettings(credentials), options);
  return { result: await toolsOf(result, files.url, credentials, reachability), isComplete };
}

export function conversionSettings(credentials: ApiCredentials<ApiSettings>): ConversionSettings {
  const { name, include, exclude, serverVariables } = credentials.settings;
  return { name, include, exclude, serverVariables, configured: configuredParameters(credentials) };
}

/** A small document is converted at once. A large one comes from the cache, or else from a worker. */
async function conversionOf(
  files: DocumentFiles,
  settings: ConversionSettings,
  { cache, signal }: LoadOptions,
): Promise<Loaded<ConvertedDocument>> {
  const cached = await cache.get(files, settings);
  if (cached) return { result: cached, isComplete: true };
  const { convertIfSmall, convertInWorker } = await import("./convert.ts");
  const small = await convertIfSmall(files, settings);
  if (small) return small;
  const large = await convertInWorker(files, settings, signal);
  if (large.isComplete && !signal.aborted) await cache.set(files, settings, large.result);
  return large;
}

/** Binds a converted document, which was read from `url`, to its entry's addresses and credentials. */
export async function toolsOf(
  { requests, tools: operations, ...rest }: ConvertedDocument,
  url: string,
  credentials: ApiCredentials<ApiSettings>,
  reachability?: Reachability,
): Promise<Converted> {
  if (!requests) return { ...rest, tools: [] };
  const { settings } = credentials;
  const { server, keys, routes, probePath } = requests;
  credentials.markSecret((name) => keys.some((key) => key.name.toLowerCase() === name.toLowerCase()));
  const destinationOf = destinations(settings, url, server, credentials, reachability);
  const [planAt, definitionAt] = [unpacker(requests.plans), unpacker(requests.definitions)];
  const places = new Map(requests.definitionKeys.map((key, place) => [key, place]));
  const schemas = resolverOf((key) => {
    const place = places.get(key);
    return place === undefined ? undefined : definitionAt(place);
  });
  const isReserved = reserving([...keys, ...configuredParameters(credentials)]);
  const builder = new ToolBuilder({ all: routes, isReserved, checksFormats: false });
  for (const [place, operation] of operations.entries()) {
    const choice = { name: operation.name, lostNames: operation.lostNames, timeoutSeconds: settings.timeoutSeconds };
    builder.add(operation, choice, destinationOf(operation.server), () => ({ ...planAt(place), schemas }));
    if ((place + 1) % toolsPerTurn === 0) await takeTurn();
  }
  const probe = settings.perUser && probePath ? { url: destinationOf().base + probePath } : undefined;
  return { ...rest, tools: builder.tools, skipped: [...rest.skipped, ...builder.skipped], probe };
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
