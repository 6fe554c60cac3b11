import { type AssistantModelMessage, jsonSchema, type LanguageModelUsage, type ModelMessage, streamText } from "ai";
import { isJsonObject } from "../../../lib/json.ts";
import type { ModelTool } from "../../../model/agent.ts";
import { ToolError } from "../../../model/errors.ts";
import { portableName } from "../../../registry/names.ts";
import type { ActiveRun } from "../active-run.ts";
import type { Reply } from "../steps.ts";
import type { Provider } from "./provider.ts";
import { withWarningsLogged } from "./warnings.ts";

export interface Question {
  system: string;
  messages: ModelMessage[];
  tools: readonly ModelTool[];
}

/** As the audit trail has it. */
export interface TokenUse {
  input_tokens: number;
  output_tokens: number;
  cached_input_tokens?: number;
  /** The provider gave no count. */
  tokens_estimated?: true;
}

/** Asks the model once. The SDK runs no tool and checks no arguments: that is the pipeline's work. Throws what the provider does. */
export async function replyTo(
  question: Question,
  provider: Provider,
  { agent, signal, emit, parts }: ActiveRun,
): Promise<{ reply: Reply; use: TokenUse }> {
  const { system, messages } = question;
  const tools = question.tools.map(({ name, description, inputSchema }) => [
    name,
    { description, inputSchema: jsonSchema(inputSchema), strict: provider.strict },
  ]);
  const stream = streamText({
    model: withWarningsLogged(provider.model, parts.log),
    providerOptions: provider.options,
    system,
    messages,
    tools: Object.fromEntries(tools),
    maxOutputTokens: agent.maxOutputTokens,
    maxRetries: 0,
    abortSignal: signal,
    // The default prints the whole request. The stream has the error too.
    onError: () => undefined,
  });
  for await (const part of stream.fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") emit({ type: "text", text: part.text });
  }
  signal.throwIfAborted();
  const [{ finishReason, rawFinishReason, text, toolCalls, usage, response, providerMetadata }] =
    (await stream.steps) as [Awaited<typeof stream.steps>[number]];
  // A stream that just stops looks like a short answer, or like a call with half of its arguments.
  if (finishReason === "error" || (finishReason === "other" && !rawFinishReason))
    throw new Error("The stream has no end.");
  if (finishReason === "content-filter")
    throw new ToolError("FORBIDDEN", "The model, or its provider's filter, refused to answer.");
  await provider.checkWhole?.(question, providerMetadata, signal);
  const said = response.messages.find((message) => message.role === "assistant");
  const use = useOf(usage, question, said);
  const calls = toolCalls.map(({ toolCallId: id, toolName: name, input }) => ({
    id,
    name,
    args: input === "" ? {} : input,
  }));
  const tokens = use.input_tokens + use.output_tokens;
  return {
    reply: { type: "reply", message: said && sendable(said), text, calls, tokens, isCut: finishReason === "length" },
    use,
  };
}

/** A provider would refuse the rest of the run over a name or arguments that its own model made up. */
function sendable(message: AssistantModelMessage): AssistantModelMessage {
  if (typeof message.content === "string") return message;
  const content = message.content.map((part) =>
    part.type === "tool-call"
      ? { ...part, toolName: portableName(part.toolName), input: isJsonObject(part.input) ? part.input : {} }
      : part,
  );
  return { ...message, content };
}

/** If the endpoint reports no usage, four characters count as one token. */
function useOf(
  { inputTokens, outputTokens, inputTokenDetails }: LanguageModelUsage,
  question: Question,
  said: unknown,
): TokenUse {
  if (inputTokens) {
    return {
      input_tokens: inputTokens,
      output_tokens: outputTokens ?? 0,
      cached_input_tokens: inputTokenDetails.cacheReadTokens || undefined,
    };
  }
  const estimate = (value: unknown): number => Math.ceil(JSON.stringify(value ?? "").length / 4);
  return { input_tokens: estimate(question), output_tokens: outputTokens || estimate(said), tokens_estimated: true };
}
