import type { RequestListener } from "node:http";
import type { FastifyInstance, RouteOptions } from "fastify";
import { isJsonObject } from "../../lib/json.ts";
import type { Schema } from "../../model/schema/types.ts";
import { objectIn } from "../openapi/document/fields.ts";
import type { App, Route } from "./app.ts";
import { templatesOf } from "./templates.ts";
import { isTrpcRouter } from "./trpc/router.ts";

export function fastifyListener(app: FastifyInstance): RequestListener {
  return (request, response) => {
    app.ready().then(
      () => app.routing(request, response),
      (error: unknown) => response.writeHead(500).end(String(error)),
    );
  };
}

export function fastifyApp(app: FastifyInstance): App {
  const earlier = printedRoutes(app);
  const added: { options: RouteOptions; scope: FastifyInstance }[] = [];
  app.addHook("onRoute", function (options) {
    // Copied, because Fastify changes them for the route's trailing-slash variant.
    added.push({ options: { ...options }, scope: this });
  });

  function routes(warn: (sentence: string) => void): Route[] {
    if (earlier.length > 0)
      warn(
        "Fastify keeps the schemas of earlier routes to itself, so their tools are open; mount before adding routes",
      );
    const scopes = new Set(added.map(({ scope }) => scope));
    const shared = new Map([...scopes].map((scope) => [scope, Object.values(scope.getSchemas())]));
    return [...earlier, ...added.flatMap(({ options, scope }) => routesOf(options, shared.get(scope)))];
  }

  return {
    routes,
    version: () => added.length,
    onTrpcRouter(found) {
      const loading: Promise<void>[] = [];
      app.addHook("onRegister", (scope, options) => {
        const { router } = objectIn(objectIn(options).trpcOptions);
        if (isTrpcRouter(router)) loading.push(found(scope.prefix, router));
      });
      app.addHook("onReady", async () => void (await Promise.all(loading)));
    },
    listener: fastifyListener(app),
  };
}

function routesOf({ method, url, schema }: RouteOptions, shared: readonly unknown[] | undefined): Route[] {
  const { params, querystring, query, headers, body, hide, summary, description, tags, deprecated } = objectIn(schema);
  const methods = [method].flat().includes("TRACE") ? ["ALL"] : [method].flat();
  const parts = Object.entries({ params, query: querystring ?? query, headers, body });
  const schemas = Object.fromEntries(
    parts.filter((part): part is [string, Schema] => isJsonObject(part[1]) || typeof part[1] === "function"),
  );
  const about = Object.fromEntries(
    Object.entries({ summary, description, tags, deprecated }).filter(([, value]) => value),
  );
  return methods.flatMap((one) =>
    templatesOf(url, "fastify").map((path) => ({ method: one, path, isHidden: hide === true, schemas, shared, about })),
  );
}

/** Parses the existing routes from `printRoutes`, the only way that Fastify lists them. */
function printedRoutes(app: FastifyInstance): Route[] {
  const patternsOf = (method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "TRACE"): string[] => {
    const steps: string[] = [];
    return [...app.printRoutes({ method }).matchAll(/^(.*?)[├└]── (.*?)( \([A-Z]+\).*)?$/gm)].flatMap(
      ([, indent = "", step = "", isRoute]) => {
        steps.splice(indent.length / 4, steps.length, step.replace(/\|:.*|^\(empty root node\)$/, ""));
        return isRoute ? steps.join("") : [];
      },
    );
  };
  const forAll = new Set(patternsOf("TRACE"));
  return (["GET", "POST", "PUT", "PATCH", "DELETE"] as const).flatMap((method) =>
    patternsOf(method).flatMap((pattern) =>
      templatesOf(pattern, "fastify").map((path) => ({ method: forAll.has(pattern) ? "ALL" : method, path })),
    ),
  );
}
