import { z } from "zod";
import type { AgentFunction } from "../../model/agent.ts";
import { httpUrl, optionalParts, seconds, secret, sourceName } from "../fields.ts";

const agent = z
  .strictObject({
    name: sourceName().default("assistant").describe("It is published as the tool `agent.<name>`."),
    description: z.string().min(1).optional().describe("Tells a client's model what to ask this agent for."),
    provider: z
      .enum(["anthropic", "openai", "openai-compatible"])
      .optional()
      .describe("Whose protocol the model speaks."),
    model: z.string().min(1).optional().describe("The model's name at that provider."),
    baseUrl: z
      .union([httpUrl(), z.literal("")], "must be an http or https URL")
      .optional()
      .describe("Where the provider's API is. Required for `openai-compatible`."),
    apiKey: secret()
      .optional()
      .describe("Default: `ANTHROPIC_API_KEY` or `OPENAI_API_KEY`, and none for `openai-compatible`."),
    instructions: z.string().optional().describe("The system prompt."),
    tools: z
      .array(z.string().min(1))
      .default(["*"])
      .describe("The tools that it may call, by name or glob. The tier of whoever asked applies too."),
    maxSteps: z.int().positive().default(20).describe("How often one run may ask the model."),
    maxTokens: z.int().positive().default(1_000_000).describe("The input and output tokens that one run may use."),
    maxOutputTokens: z.int().positive().optional().describe("The longest reply of the model. Default: the provider's."),
    timeoutSeconds: seconds()
      .max(86_400)
      .default(600)
      .describe("How long one run may work. Waiting for an approval does not count."),
    maxRetries: z
      .int()
      .min(0)
      .max(10)
      .default(2)
      .describe("How often a request that met a 429, a 5xx or an overloaded provider is sent again."),
    maxRunning: z.int().positive().default(10).describe("How many runs one caller may have at work."),
    run: z
      .custom<AgentFunction>((value) => typeof value === "function", "must be a function, so only code can give it")
      .optional()
      .describe("In code only: a function that answers in place of a model."),
  })
  .check(({ value, issues }) => {
    const needed = [
      "provider",
      "model",
      ...(value.provider === "openai-compatible" ? (["baseUrl"] as const) : []),
    ] as const;
    for (const key of value.run ? [] : needed) {
      if (!value[key]) issues.push({ code: "custom", input: value, path: [key], message: "is required" });
    }
  })
  .register(optionalParts);

export type AgentSettings = z.output<typeof agent>;

/** The variable in which a provider's key usually is. An OpenAI-compatible endpoint is never sent OpenAI's. */
export function keyVariableOf({ provider, run }: AgentSettings): string | undefined {
  if (run || provider === "openai-compatible") return undefined;
  return provider === "anthropic" ? "ANTHROPIC_API_KEY" : "OPENAI_API_KEY";
}

/** What to say when the agent needs a key and has none. */
export function missingKey(agent: AgentSettings): string | undefined {
  const variable = keyVariableOf(agent);
  if (agent.apiKey || !variable) return undefined;
  return `The agent has no key for ${agent.provider}. Set ${variable}, in the environment or in .env, or agent.api_key.`;
}

export const agentSections = {
  agent: agent.optional().describe("An agent that uses the tools, published as one tool."),
};
