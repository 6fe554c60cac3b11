import type { RequestListener } from "node:http";
import type { JsonObject } from "../../lib/json.ts";
import type { Schema } from "../../model/schema/types.ts";

/** The schemas of a request's parts. Each but `body` describes an object. */
export interface RouteSchemas {
  params?: Schema;
  query?: Schema;
  headers?: Schema;
  body?: Schema;
}

/** A tRPC 11 router. It is read by its shape, so that the package does not depend on tRPC. */
export interface TrpcRouter {
  readonly _def: { readonly procedures: object; readonly _config: object };
}

export interface Transformer {
  serialize(value: unknown): unknown;
  deserialize(value: unknown): unknown;
}

/** A query or a mutation of a tRPC router. */
export interface Procedure {
  /** Dotted, as in `post.byId`. */
  readonly name: string;
  readonly type: string;
  /** One validator for each `.input()`. */
  readonly inputs: readonly unknown[];
  readonly meta?: unknown;
  readonly transformer: Record<"input" | "output", Transformer>;
}

/** One route, as its framework knows it. */
export interface Route {
  /** `ALL` for a route that takes every method. */
  readonly method: string;
  /** With `{name}` for a parameter, and `{*name}` for one that may hold slashes. */
  readonly path: string;
  /** It is not served, and no other route's tool may reach it. */
  readonly isHidden?: boolean;
  readonly schemas?: RouteSchemas;
  /** The schemas that those may refer to by `$id`. Routes that share them give the same list. */
  readonly shared?: readonly unknown[];
  /** `summary`, `description`, `tags` and `deprecated`, as in OpenAPI. */
  readonly about?: JsonObject;
  readonly procedure?: Procedure;
}

/** A running app, whatever its framework. */
export interface App {
  /** Changes whenever the routes do. It is asked on every call, so it must be cheap. */
  version(): number;
  /** `warn` is for routes that are there and cannot be read. */
  routes(warn: (sentence: string) => void): Route[];
  /** The app's own OpenAPI document, if it makes one. */
  document?(): unknown;
  /** The paths at which it seemed to serve tRPC, when its routes were last read. */
  trpcEndpoints?(): string[];
  /** For a framework that reveals a tRPC router as it is added. The app is not ready until `found` resolves. */
  onTrpcRouter?(found: (path: string, router: TrpcRouter) => Promise<void>): void;
  readonly listener: RequestListener;
}
