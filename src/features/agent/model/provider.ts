import type { LanguageModel, ProviderMetadata, SystemModelMessage } from "ai";
import type { AgentSettings } from "../../../config/sections/agent.ts";

/** A model, with the settings that differ by provider. */
export interface Provider {
  /** Never a bare name, which the AI SDK would send to a hosted gateway. */
  readonly model: Extract<LanguageModel, { specificationVersion: "v3" }>;
  readonly options?: SystemModelMessage["providerOptions"];
  /** Whether a tool's result may hold images. */
  readonly seesImages: boolean;
  /** False if the provider would otherwise accept only strict schemas. */
  readonly strict?: false;
  /** Gives the provider with the options that mend this refusal, if there are any. */
  recover?(reason: string): Provider | undefined;
  /** Throws if the provider cut the prompt without saying so. `metadata` is that of its reply. */
  checkWhole?(prompt: object, metadata: ProviderMetadata | undefined, signal: AbortSignal): Promise<void>;
}

/** Loads the one provider's package that the agent names. */
export async function providerOf(agent: AgentSettings): Promise<Provider> {
  const { provider, apiKey, model = "", baseUrl = "" } = agent;
  const where = { apiKey, baseURL: baseUrl || undefined };
  if (provider === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    // Each step sends all the earlier ones again, and a cached prefix costs less.
    const options = { anthropic: { cacheControl: { type: "ephemeral" } } };
    const claude = { model: createAnthropic(where)(model), options, seesImages: true };
    return { ...claude, recover: (reason) => (staleThinking.test(reason) ? droppingStaleThinking(claude) : undefined) };
  }
  if (provider === "openai") {
    const { createOpenAI } = await import("@ai-sdk/openai");
    // Our store holds the whole run, so a resumed one depends on nothing that OpenAI has kept.
    return {
      model: createOpenAI(where)(model),
      options: { openai: { store: false } },
      seesImages: true,
      strict: false,
    };
  }
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const { checkOllamaContext, ollamaDetector } = await import("./ollama.ts");
  const endpoint = createOpenAICompatible({
    // The SDK keeps Gemini's thought signatures under this name, but sends back only those under `google`.
    name: "google",
    apiKey,
    baseURL: baseUrl,
    includeUsage: true,
    metadataExtractor: ollamaDetector,
  });
  return {
    model: endpoint(model),
    seesImages: false,
    checkWhole: async (prompt, metadata, signal) => metadata?.ollama && checkOllamaContext(agent, prompt, signal),
  };
}

const staleThinking = /prefix_mismatch_behavior|bound to a different conversation/;

/**
 * Claude binds its thinking to the tools and instructions before it, which may change during a run. The option that
 * drops such blocks is sent only once Claude has asked for it, since earlier models do not have it.
 */
function droppingStaleThinking(claude: Provider): Provider {
  const thinking = { type: "adaptive", blockBinding: { prefixMismatchBehavior: "drop_block" } };
  return { ...claude, options: { anthropic: { ...claude.options?.anthropic, thinking } } };
}
