import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { EmbeddingSettings } from "../../../config/sections/catalogue.ts";
import { outsideEgress } from "../../../isolation/egress/egress.ts";
import { messageOf } from "../../../lib/errors.ts";
import { quantize, type Vector } from "./vector.ts";

/** A token is at least a byte, so a text fits the 512 tokens past which llama.cpp refuses one by default. */
const maxTextBytes = 500;
const maxDimensions = 16_384;

/** The start of a text, as much as is sent. */
export function clipped(text: string): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxTextBytes));
  return text.slice(0, read).toWellFormed();
}

/** How long to leave the endpoint alone after a failure that followed `failures` others. */
export function backoffMs(failures: number): number {
  return Math.min(60_000, 1000 * 2 ** failures);
}

/** An OpenAI-compatible `/embeddings` endpoint. */
export class Endpoint {
  readonly settings: EmbeddingSettings;
  readonly #model: ReturnType<ReturnType<typeof createOpenAICompatible>["embeddingModel"]>;
  readonly #requests = new Set<AbortController>();
  #isClosed = false;

  constructor(settings: EmbeddingSettings) {
    const { baseUrl, apiKey, model } = settings;
    this.settings = settings;
    this.#model = createOpenAICompatible({ name: "compatible", baseURL: baseUrl, apiKey }).embeddingModel(model);
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Gives a vector for each text, in order. Its errors hold a message alone, since the SDK's quote the request. */
  async embed(texts: string[], timeoutSeconds: number): Promise<Vector[]> {
    if (this.#isClosed) throw new Error("The gateway is shutting down.");
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), timeoutSeconds * 1000);
    this.#requests.add(request);
    try {
      const providerOptions = { compatible: { dimensions: this.settings.dimensions } };
      const { response } = await outsideEgress(() =>
        this.#model.doEmbed({ values: texts, abortSignal: request.signal, providerOptions }),
      );
      return vectorsIn(response?.body as Answer, texts.length);
    } catch (error) {
      if (request.signal.aborted) throw new Error(`It did not answer in ${timeoutSeconds} s.`);
      const { statusCode } = Object(error);
      throw new Error(`${statusCode ? `HTTP ${statusCode}: ` : ""}${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
      this.#requests.delete(request);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const request of this.#requests) request.abort();
  }
}

interface Answer {
  data: { index?: number; embedding: number[] }[];
}

/** The API places each embedding by its `index`, which the SDK ignores. */
function vectorsIn({ data }: Answer, count: number): Vector[] {
  if (data.length !== count) throw new Error(`It gave ${data.length} embeddings for ${count} texts.`);
  const length = data[0]?.embedding.length ?? 0;
  const ordered = data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
  if (length > maxDimensions || ordered.some(({ embedding }) => embedding.length !== length))
    throw new Error("Its embeddings are too long, or differ in length.");
  const vectors = ordered.map(({ embedding }) => quantize(embedding));
  if (vectors.some(({ norm }) => norm === 0)) throw new Error("It gave an empty embedding.");
  return vectors;
}
