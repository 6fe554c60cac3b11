import { brand } from "../model/brand.ts";
import type { ToolDefinition } from "../model/definition.ts";
import { isPrompt, type PromptDefinition } from "../model/prompt.ts";
import type { ResourceDefinition } from "../model/resource.ts";
import type { Tool } from "../model/tool.ts";

/** A resource or a prompt, with the unlisted tools that run it through the pipeline. */
export interface Readable<Definition extends ResourceDefinition | PromptDefinition> {
  readonly definition: Definition;
  /** Takes a resource's variables with `uri`, or a prompt's arguments. */
  readonly reader: Tool;
  /** Takes `{ argument, typed, others }` and gives a list of strings. */
  readonly completer: Tool;
}

export type Resource = Readable<ResourceDefinition>;
export type Prompt = Readable<PromptDefinition>;

/** We make these arguments ourselves. A reader that counts as a write would refuse any that its schema does not take. */
const anyArguments = { type: "object", additionalProperties: true } as const;

interface Completion {
  argument: string;
  typed: string;
  others?: Record<string, string>;
}

/** The tools behind a resource or a prompt. Their names start with `resource:` or `prompt:`, unlike any real tool's. */
export function readersOf(
  definition: ResourceDefinition | PromptDefinition,
): Record<"reader" | "completer", ToolDefinition> {
  const { permissions, write, admin, timeoutSeconds, traits, complete = {} } = definition;
  const name = `${definition[brand]}:${definition.name}`;
  const base = { [brand]: "tool", name, description: "", permissions, write, admin, timeoutSeconds, traits } as const;
  return {
    reader: isPrompt(definition)
      ? { ...base, input: definition.input, run: (args, ctx) => definition.get(args, ctx) }
      : {
          ...base,
          input: anyArguments,
          run: (variables, ctx) => definition.read(variables as Record<string, string>, ctx),
        },
    completer: {
      ...base,
      input: anyArguments,
      run(args, ctx) {
        const { argument, typed, others = {} } = args as unknown as Completion;
        return Object.hasOwn(complete, argument) ? complete[argument]?.(typed, others, ctx) : [];
      },
    },
  };
}

/** Ties an app's reader to the tools that use it. A rule on all of them is judged there, where it can ask a human. */
export function asApp(reader: Tool, usedBy: readonly Tool[] | undefined): Tool {
  if (!usedBy) return reader;
  const isOnAll = (name: string): boolean => usedBy.every(({ rules }) => rules?.some((rule) => rule.name === name));
  return { ...reader, usedBy, rules: reader.rules?.filter(({ name }) => !isOnAll(name)) };
}
