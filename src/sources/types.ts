import type { Settings } from "../config/settings.ts";
import type { Origin } from "../model/source.ts";
import { builtinType } from "./builtins/type.ts";
import { graphqlType } from "./graphql/type.ts";
import { openapiType } from "./openapi/type.ts";
import type { SourceSpec, SourceType } from "./type.ts";
import { upstreamType } from "./upstream/type.ts";

/** An earlier kind wins a clash of names. */
export const sourceTypes: readonly SourceType[] = [builtinType, openapiType, graphqlType, upstreamType];

/** The sources that the settings ask for, in the order of their kinds and then of the config. */
export function sourcesIn(settings: Settings): (SourceSpec & Origin)[] {
  return sourceTypes.flatMap(({ kind, sources }) => sources(settings).map((spec) => ({ kind, ...spec })));
}
