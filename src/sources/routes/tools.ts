import { messageOf } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/suggest.ts";
import type { ToolSettings } from "../../model/definition.ts";
import type { Schema } from "../../model/schema/types.ts";
import { labelOf, type Operation } from "../openapi/document/operations.ts";
import { schemesIn } from "../openapi/document/security.ts";
import { distinctNames, namesBefore } from "../openapi/names.ts";
import { reserving } from "../openapi/plan/parameters.ts";
import { type Rules, Selection } from "../openapi/selection.ts";
import { type Choice, type Converted, convertOperations, type Destination } from "../openapi/tools.ts";
import type { Route, RouteSchemas } from "./app.ts";
import { RouteDescriber, routeKey } from "./describe.ts";
import { routeNames } from "./names.ts";
import { procedureNames, procedureOperation, procedureTool } from "./trpc/tool.ts";

/** What to change in one route's tool: the schemas of its parts, and any of a tool's settings. `input` is for a tRPC procedure. */
export type Refinement = RouteSchemas & Partial<Omit<ToolSettings, "input">> & { input?: Schema };

export interface RouteRules extends Rules {
  /** Goes before each name, as in `shop.orders.list`. */
  readonly prefix?: string;
  /** By the name that the route is discovered under, with or without the prefix. */
  readonly refine?: Readonly<Record<string, Refinement>>;
}

/** Frameworks add HEAD and OPTIONS routes by themselves, and they tell a model nothing. */
const toolMethods = new Set(["GET", "POST", "PUT", "PATCH", "DELETE"]);
/** A refinement with one of these that matches no route would leave its target unguarded. */
const guardSettings = new Set([
  "permissions",
  "write",
  "admin",
  "risk",
  "hitlMode",
  "when",
  "rateLimit",
  "destinations",
]);

export function routeTools(
  routes: readonly Route[],
  appDocument: unknown,
  rules: RouteRules,
  destination: Destination,
): Converted {
  const { prefix, refine = {} } = rules;
  const distinct = new Map<string, Route>();
  for (const route of routes)
    if (toolMethods.has(route.method) && !route.isHidden && !distinct.has(routeKey(route)))
      distinct.set(routeKey(route), route);
  const all = [...distinct.values()];
  const describer = new RouteDescriber(appDocument);
  const selection = new Selection(rules);
  const unused = new Set(Object.keys(refine));
  const chosen = new Map<Operation, Choice>();
  const errors: string[] = [];
  const allNames: string[] = [];
  const procedures: Converted = { tools: [], skipped: [], warnings: [] };
  const namesOfRoute = routeNames(all);
  const candidatesOf = (route: Route): string[] =>
    route.procedure ? procedureNames(route, route.procedure) : namesOfRoute(route);
  for (const [route, own] of distinctNames(all, candidatesOf)) {
    const prefixed = (part: string): string => (prefix ? `${prefix}.${part}` : part);
    const lost = namesBefore(own, candidatesOf(route));
    const [name, lostNames] = [prefixed(own), lost.map(prefixed)];
    const written = route.procedure && lost.length === 0 ? [route.procedure.name] : [];
    const key = [name, own, ...written].find((spelling) => spelling in refine);
    const { params, query, headers, body, ...settings } = refine[key ?? name] ?? {};
    allNames.push(name, ...lostNames);
    for (const spelling of key ? [key] : [...lostNames, ...lost]) unused.delete(spelling);
    try {
      // The entry may guard either of the clashing routes, so each needs its own.
      const contested = key ? undefined : [...lostNames, ...lost].find((spelling) => spelling in refine);
      if (contested)
        throw new Error(`refine has "${contested}", which now fits several routes. Refine it as "${name}"`);
      const refined = Object.entries({ params, query, headers, body }).filter(([, schema]) => schema);
      const { procedure } = route;
      if (procedure ? refined.length > 0 : settings.input)
        throw new Error("refine takes `input` for a tRPC procedure, and params, query, headers and body for a route");
      const operation = procedure
        ? procedureOperation(route, procedure)
        : describer.describe(route, Object.fromEntries(refined));
      // A route that was left out by name stays out when a later one makes it take a longer name.
      const spellings = [name, own, ...lostNames, ...lost];
      // `trpc.*` means every procedure, whether or not a clash gave it that name.
      if (procedure) spellings.push(...[`trpc.${own}`, ...candidatesOf(route)].flatMap((one) => [one, prefixed(one)]));
      if (!selection.keeps(operation, spellings)) continue;
      const choice = { name, lostNames, ...settings };
      const warn = (sentence: string): void => void procedures.warnings.push(sentence);
      if (procedure) procedures.tools.push(procedureTool(route, procedure, choice, destination, warn));
      else chosen.set(operation, choice);
    } catch (error) {
      errors.push(`${name} (${labelOf(route)}) is skipped: ${messageOf(error)}`);
    }
  }
  const { document } = describer;
  const { tools, skipped, warnings } = convertOperations({
    document,
    all: routes,
    chosen,
    isReserved: reserving(schemesIn(document).filter((scheme) => scheme.type === "key")),
    checksFormats: true,
    destinationOf: () => destination,
  });
  const idle = [...unused].map((name) => `refine: "${name}" matches no route`);
  const guard = [...unused].find((name) => Object.keys(refine[name] ?? {}).some((key) => guardSettings.has(key)));
  const problem =
    guard && `refine: "${guard}" matches no route${didYouMean(guard, allNames, 3) || "."} Correct or remove it.`;
  return selection.finish(
    {
      tools: [...tools, ...procedures.tools],
      skipped: [...errors, ...skipped],
      warnings: [...idle, ...warnings, ...procedures.warnings],
    },
    allNames,
    problem,
  );
}
