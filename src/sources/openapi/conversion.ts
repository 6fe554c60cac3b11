import type { JsonObject } from "../../lib/json.ts";
import type { ApiDocument } from "./document/load.ts";
import { type Operation, operationsIn } from "./document/operations.ts";
import { schemesIn } from "./document/security.ts";
import { documentServer, operationServer, type Server } from "./document/servers.ts";
import { distinctNames, documentNames, namesBefore } from "./names.ts";
import { type Packed, pack } from "./packed.ts";
import type { Named } from "./plan/argument-names.ts";
import { reserving, routeOf } from "./plan/parameters.ts";
import type { PlanData } from "./plan/plan.ts";
import { planOperations, type Summary } from "./planning.ts";
import { type Rules, Selection } from "./selection.ts";
import type { Converted } from "./tools.ts";

/** Every setting that conversion reads. The cache is keyed by all of them. */
export interface ConversionSettings extends Rules {
  readonly name: string;
  readonly serverVariables: Readonly<Record<string, string>>;
  /** The parameters that the config sets, without their values. */
  readonly configured: readonly Named[];
}

export interface ConvertedOperation extends Summary {
  readonly name: string;
  readonly lostNames: readonly string[];
  /** Set if the operation names a server of its own. */
  readonly server: Server | undefined;
}

/** A converted document as plain data, which a worker can send and the cache can keep. */
export interface ConvertedDocument extends Converted<ConvertedOperation> {
  /** Absent if no operation is chosen. */
  readonly requests?: Requests;
}

interface Requests {
  readonly server: Server;
  /** The parameters that the document calls credentials. */
  readonly keys: readonly Named[];
  /** Includes the operations that are left out. */
  readonly routes: readonly Pick<Operation, "method" | "path">[];
  /** The path of a read with which a person's account can be tested. */
  readonly probePath: string | undefined;
  /** In the order of `tools`. */
  readonly plans: Packed<PlanData>;
  readonly definitionKeys: readonly string[];
  readonly definitions: Packed<JsonObject>;
}

const whoAmI = /\/(user|me|myself|self|whoami|userinfo|account|profile)\/?$/i;

/** The costly half of loading an API. It depends on nothing but its arguments. */
export function convertDocument(settings: ConversionSettings, document: ApiDocument): ConvertedDocument {
  const { name, serverVariables, configured } = settings;
  const { root, url, references } = document;
  const { operations, errors } = operationsIn(root, references);
  const names = distinctNames(operations, documentNames);
  const selection = new Selection(settings);
  const allNames: string[] = [];
  const chosen = new Map<Operation, { name: string; lostNames: string[] }>();
  for (const operation of operations) {
    const own = names.get(operation) ?? "";
    const lost = namesBefore(own, documentNames(operation));
    const choice = { name: `${name}.${own}`, lostNames: lost.map((part) => `${name}.${part}`) };
    allNames.push(choice.name, ...choice.lostNames);
    if (selection.keeps(operation, [choice.name, own, ...choice.lostNames, ...lost])) chosen.set(operation, choice);
  }
  if (chosen.size === 0) {
    const warnings = operations.length > 0 ? [] : ["the document has no operations"];
    return selection.finish<ConvertedOperation>({ tools: [], skipped: errors, warnings }, allNames);
  }
  const keys = schemesIn(document).flatMap((one) => (one.type === "key" ? { place: one.place, name: one.name } : []));
  const isReserved = reserving([...keys, ...configured]);
  const { planned, definitions, skipped, warnings } = planOperations(document, chosen, isReserved);
  const tools = planned.map(({ operation, choice, summary }) => ({
    ...choice,
    ...summary,
    server: operationServer(operation, url, serverVariables),
  }));
  const plans = planned.map(({ plan }) => plan);
  const requests = {
    server: documentServer(root, url, serverVariables),
    keys,
    routes: operations.map((operation) => routeOf(operation, references)),
    probePath: probeAmong([...chosen.keys()])?.path,
    plans: pack(plans, references.budget),
    definitionKeys: [...definitions.keys()],
    definitions: pack([...definitions.values()], references.budget),
  };
  return { ...selection.finish({ tools, skipped: [...errors, ...skipped], warnings }, allNames), requests };
}

/**
 * The read with which an account is tested: one that names the caller, else the shortest that takes no path argument.
 * One with a server of its own is left out, since that server may not be given credentials.
 */
function probeAmong(operations: readonly Operation[]): Operation | undefined {
  const reads = operations.filter(
    ({ method, path, node, item }) => method === "GET" && !/[{?#]/.test(path) && !node.servers && !item.servers,
  );
  reads.sort((a, b) => a.path.length - b.path.length);
  return reads.find(({ path }) => whoAmI.test(path)) ?? reads[0];
}
