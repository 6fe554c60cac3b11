import type { JsonObject } from "../../../lib/json.ts";
import { TooComplexError } from "./budget.ts";
import { listIn, objectIn, textIn } from "./fields.ts";
import type { ApiDocument } from "./load.ts";

/** A security scheme that the config supports. `id` is its key in the document. */
export type Scheme = { readonly id: string } & (
  | { readonly type: "key"; readonly place: string; readonly name: string; readonly description: string }
  | { readonly type: "basic" | "bearer" }
  | { readonly type: "client"; readonly tokenUrl: string }
);

/** Lists the schemes, starting with those in the top-level `security`. */
export function schemesIn({ root, references }: ApiDocument): Scheme[] {
  /** A broken reference loses its own scheme, and not the API. */
  function follow(node: unknown): JsonObject {
    try {
      return references.follow(node);
    } catch (error) {
      if (error instanceof TooComplexError) throw error;
      return objectIn(node);
    }
  }
  const written = Object.entries(follow(root.securityDefinitions ?? follow(root.components).securitySchemes));
  const asked = new Set(listIn(root.security).flatMap((need) => Object.keys(objectIn(need))));
  const schemes = written.flatMap(([id, scheme]) => schemeOf(id, follow(scheme)) ?? []);
  return schemes.sort((a, b) => Number(asked.has(b.id)) - Number(asked.has(a.id)));
}

function schemeOf(id: string, written: JsonObject): Scheme | undefined {
  const type = textIn(written.type === "http" ? written.scheme : written.type).toLowerCase();
  if (type === "apikey")
    return {
      id,
      type: "key",
      place: textIn(written.in),
      name: textIn(written.name),
      description: textIn(written.description),
    };
  if (type === "basic") return { id, type };
  const flow = written.flow === "application" ? written : objectIn(objectIn(written.flows).clientCredentials);
  if (textIn(flow.tokenUrl)) return { id, type: "client", tokenUrl: textIn(flow.tokenUrl) };
  return /^(bearer|oauth2|openidconnect)$/.test(type) ? { id, type: "bearer" } : undefined;
}
