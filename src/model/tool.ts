import { messageOf } from "../lib/errors.ts";
import type { Condition } from "./condition/condition.ts";
import type { ToolDefinition, ToolTraits } from "./definition.ts";
import type { HitlMode, RateLimit, Risk } from "./gate.ts";
import type { Mask } from "./mask.ts";
import type { Tier } from "./principal.ts";
import type { Rule } from "./rule.ts";
import type { CompiledSchema } from "./schema/schema.ts";
import type { Origin } from "./source.ts";

/** A definition's own `when`. */
export type Predicate = NonNullable<ToolDefinition["when"]>;

/** A definition with the operator's overrides applied: what the pipeline and every listing read. */
export interface Tool {
  /** Dotted. */
  readonly name: string;
  readonly portableName: string;
  readonly description: string;
  readonly group: string;
  readonly origin: Origin;
  readonly tier: Tier;
  /** Whether it may change something. Lowering a write's tier does not make it a read. */
  readonly writes: boolean;
  readonly risk: Risk;
  readonly hitlMode: HitlMode;
  /**
   * Narrows its own gate to the calls for which one of these holds. Absent when every call is gated, or none is.
   * Empty when only rules gate it.
   */
  readonly when?: readonly (Condition | Predicate)[];
  /** The `policy.rules` that match it, by name. Absent when none does. */
  readonly rules?: readonly Rule[];
  readonly timeoutSeconds: number;
  readonly rateLimit?: RateLimit;
  /** The default projection of its result. */
  readonly select?: string;
  /** What is hidden in its results. Absent when nothing is. */
  readonly masks?: readonly Mask[];
  /** The paths that it or its exact name declares, and those that globs add. `destinationPaths` gives all that apply. */
  readonly destinations?: { readonly declared?: readonly string[]; readonly added?: readonly string[] };
  /** JMESPath for the fields of its result that vouch for a destination. Absent when none does. */
  readonly vouches?: readonly string[];
  /** For the reader of an MCP App, the tools that use it. Whoever reaches one of them reaches it. */
  readonly usedBy?: readonly Tool[];
  readonly input: CompiledSchema;
  readonly output?: CompiledSchema;
  readonly traits: ToolTraits;
  readonly definition: ToolDefinition;
}

/** Why a tool cannot be listed: one of its schemas has no form that every client takes. */
export function listingError({ input, output }: Pick<Tool, "input" | "output">): string | undefined {
  try {
    return void [input.advertised, output?.advertised];
  } catch (error) {
    return messageOf(error);
  }
}
