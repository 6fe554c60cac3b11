import type { ApiSettings } from "../../config/sections/apis.ts";
import type { Source } from "../../model/source.ts";
import { ConversionCache } from "./cache.ts";
import { type ApiContext, httpSource } from "./http-source.ts";
import { loadApi } from "./load.ts";

/** The source for one `apis:` entry. */
export function apiSource(settings: ApiSettings, context: ApiContext): Source {
  const cache = new ConversionCache(context);
  return httpSource("api", settings, context, (parts) => loadApi(settings, { ...parts, cache }));
}
