import type { EnvScope } from "../lib/env-scope.ts";
import type { ToolDefinition } from "./definition.ts";
import type { RateLimit } from "./gate.ts";
import type { PromptDefinition } from "./prompt.ts";
import type { ResourceDefinition } from "./resource.ts";

export type Definition = ToolDefinition | ResourceDefinition | PromptDefinition;

/** `system` is Toolkeep's own tools, `code` is hand-written ones, and `routes` is an app's. A `SourceType` names any other kind. */
export type SourceKind = "system" | "code" | "builtin" | "routes" | (string & {});

/** Where definitions came from. */
export interface Origin {
  readonly kind: SourceKind;
  /** What listings show as the source: an API's or a server's name, a module's path. */
  readonly name: string;
  /** The `.env` that a module's code sees. */
  readonly env?: EnvScope;
  /** One limit for each of its tools. */
  readonly rateLimit?: RateLimit;
  /** Present if it lists different things to different people. What it offers is then one tool that stands for them. */
  readonly personal?: PersonalLists;
}

/** In place of a person's id, for an operator's commands: all that a source has listed to anyone. */
export const anyone = "*";

/** What a source lists to each person. */
export interface PersonalLists {
  /** The person's list, if it is in memory. People with equal lists get the same array. Asking keeps it in memory. */
  of(personId: string): readonly Definition[] | undefined;
  /**
   * Brings the person's list into memory, if they have one, within a bounded time. Never rejects, and returns nothing
   * if there is nothing to wait for. With `isListing`, an old list is also renewed in the background.
   */
  load(personId: string, isListing: boolean): Promise<void> | undefined;
  isConnected(personId: string): Promise<boolean>;
}

/** Whether the names of a source's tools begin with its own. */
export function isNamespaced({ kind }: Origin): boolean {
  return kind !== "system" && kind !== "code" && kind !== "builtin";
}

export interface SourceHealth {
  state: "starting" | "ready" | "failing" | "off";
  /** Why it is not ready, or what was left out. */
  message?: string;
  /** What to say of a source that has no one count of tools. */
  summary?: string;
  /** A REST API whose document has loaded, but which no call has reached yet. */
  unverified?: true;
  /** The end of an upstream's stderr. */
  stderr?: string;
}

/** What a running source can tell the gateway. */
export interface SourceEvents {
  /** Replaces all that the source offered before. `omitted` names the tools that it has but leaves out, which overrides may still name. */
  offer(definitions: readonly Definition[], omitted?: readonly string[]): void;
  /** With `personId`, only that person is told. */
  resourceUpdated(uri: string, personId?: string): void;
  /** What `personal` gives for this person has changed. */
  listChanged?(personId: string): void;
}

/** Something that yields tools, and may change them while it runs. */
export interface Source extends Origin {
  /** Settles after the first attempt. A source that can be tried again reports through `health` and does not reject. */
  start(events: SourceEvents): Promise<void>;
  health(): SourceHealth;
  /** Frees what it holds. The calls that were using it have ended by then. */
  close(): Promise<void>;
}
