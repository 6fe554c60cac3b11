import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import { z } from "zod";
import type { AgentSettings } from "../../../config/sections/agent.ts";
import { ToolError } from "../../../model/errors.ts";
import { estimateTokens } from "../../catalogue/tokens.ts";

const loadedModels = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })),
});

/** Marks the metadata of a reply that came from Ollama. */
export const ollamaDetector: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    let isOllama = false;
    return {
      processChunk(chunk) {
        isOllama ||= Object(chunk).system_fingerprint === "fp_ollama";
      },
      buildMetadata: () => (isOllama ? { ollama: {} } : undefined),
    };
  },
};

/**
 * Ollama drops the oldest messages of a prompt that does not fit, the task among them, and answers as if all were well.
 * Its OpenAI API cannot ask for a larger context, so this refuses the reply.
 */
export async function checkOllamaContext(agent: AgentSettings, prompt: object, signal: AbortSignal): Promise<void> {
  const context = await contextLengthOf(agent, signal).catch(() => undefined);
  if (!context || estimateTokens(JSON.stringify(prompt), context) <= context) return;
  throw new ToolError(
    "INVALID_INPUT",
    `The conversation does not fit the context window of ${context} tokens that Ollama gives ${agent.model}, so Ollama cut it. ` +
      "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 64000, or name fewer tools in agent.tools.",
  );
}

/** Ollama tells it only for a model that is loaded, as one is that has just replied. */
async function contextLengthOf(
  { baseUrl = "", apiKey, model = "" }: AgentSettings,
  signal: AbortSignal,
): Promise<number | undefined> {
  const response = await fetch(`${baseUrl.replace(/(\/v1)?\/*$/, "")}/api/ps`, {
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    redirect: "error",
    signal: AbortSignal.any([signal, AbortSignal.timeout(5000)]),
  });
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const { models } = loadedModels.parse(await response.json());
  return models.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
}
