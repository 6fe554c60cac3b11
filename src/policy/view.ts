import { LRUCache } from "lru-cache";
import { toJson } from "../lib/json.ts";
import { didYouMean } from "../lib/suggest.ts";
import { isForModels } from "../model/app.ts";
import type { Decision } from "../model/decision.ts";
import type { Principal } from "../model/principal.ts";
import type { Tool } from "../model/tool.ts";
import type { Catalogue } from "../registry/catalogue.ts";
import { mayBeOf } from "../registry/names.ts";
import type { Prompt, Resource } from "../registry/readers.ts";
import { decide } from "./decide.ts";
import type { Reach } from "./reach.ts";
import { callerFields } from "./rules.ts";

const views = new WeakMap<Catalogue, LRUCache<string, View>>();

/**
 * The view of a catalogue for a reach, less what the rules always deny to `caller`. Equal reaches get the same object,
 * unless a denying rule tells their callers apart, so listings can be cached by it.
 */
export function viewOf(catalogue: Catalogue, within: Reach, caller?: Principal): View {
  const fields = catalogue.callerFields;
  const reach = caller && fields ? { ...within, caller: callerFields(caller, fields) } : within;
  const cache = views.get(catalogue) ?? new LRUCache({ max: 256 });
  const key = reach.caller ? toJson(reach) : JSON.stringify(reach);
  const view = cache.get(key) ?? new View(catalogue, reach);
  views.set(catalogue, cache.set(key, view));
  return view;
}

/** The part of the catalogue that one caller can see. */
export class View {
  readonly catalogue: Catalogue;
  readonly reach: Reach;
  readonly #decisions = new WeakMap<Tool, Decision>();
  #tools?: readonly Tool[];

  constructor(catalogue: Catalogue, reach: Reach) {
    this.catalogue = catalogue;
    this.reach = reach;
  }

  /** Whether a tool is within reach. It is kept for a tool with rules, whose conditions cost more than a look-up. */
  decision(tool: Tool): Decision {
    if (!tool.rules) return decide(this.reach, tool);
    let decision = this.#decisions.get(tool);
    if (!decision) {
      decision = decide(this.reach, tool);
      this.#decisions.set(tool, decision);
    }
    return decision;
  }

  /** Why a tool is out of reach, or nothing when it is within reach. */
  refusal(tool: Tool): string | undefined {
    return this.decision(tool).message;
  }

  allows(tool: Tool): boolean {
    return this.decision(tool).effect !== "deny";
  }

  /** Every tool within reach, whether or not a listing shows it. */
  get tools(): readonly Tool[] {
    this.#tools ??= this.catalogue.tools.filter((tool) => this.allows(tool));
    return this.#tools;
  }

  get resources(): readonly Resource[] {
    return this.catalogue.resources.filter(({ reader }) => this.allows(reader));
  }

  get prompts(): readonly Prompt[] {
    return this.catalogue.prompts.filter(({ reader }) => this.allows(reader));
  }

  /** The message for a name that no tool has. It suggests only names that are within reach. */
  unknown(name: string, spelling: "name" | "portableName" = "name"): string {
    const source = [...this.catalogue.outages.keys()].find((out) => mayBeOf(name, out));
    if (source) return `The tools of ${source} are out of service until its operator corrects the config.`;
    const names = this.tools.filter(isForModels).map((tool) => tool[spelling]);
    return `There is no tool ${JSON.stringify(name.slice(0, 128))}${didYouMean(name, names, 3) || "."}`;
  }
}
