import { z } from "zod";
import { httpUrl, optionalParts, seconds, secret, sourceName } from "../fields.ts";

const mebibyte = 1024 * 1024;

const group = z.strictObject({
  description: z.string().optional().describe("What the model reads of the group."),
  tools: z.array(z.string().min(1)).min(1).describe("Its tools, by dotted name or glob."),
});

const prefix = z.string().max(100).default("");

const embeddings = z
  .strictObject({
    baseUrl: httpUrl().describe("Where the OpenAI-compatible API is. It usually ends in `/v1`."),
    model: z.string().min(1).describe("The embedding model's name there."),
    apiKey: secret().optional().describe("Sent as a bearer token. Default: none."),
    dimensions: z.int().positive().optional().describe("Asks for shorter vectors, from a model that offers them."),
    queryPrefix: prefix.describe("Put before each query, for a model that was trained with a prefix."),
    toolPrefix: prefix.describe("Put before each tool's text."),
    timeoutSeconds: seconds().max(20).default(1).describe("How long a search waits for the endpoint."),
    batchSize: z.int().min(1).max(256).default(32).describe("How many tools one request embeds."),
  })
  .register(optionalParts);

export type EmbeddingSettings = z.output<typeof embeddings>;

export const catalogueSections = {
  embeddings: embeddings
    .optional()
    .describe("An endpoint by which search also ranks by meaning. Queries and tools' descriptions are sent to it."),
  groups: z
    .record(sourceName(), group)
    .default({})
    .describe("Groups for the `grouped` surface. A tool goes to the first that matches, or else stays in its own."),
  results: z
    .strictObject({
      maxTokens: z.int().min(500).default(6000).describe("Roughly the largest result that a model is sent uncut."),
      keepSeconds: seconds().default(3600).describe("How long `read_result` can read a result."),
      keepBytes: z
        .int()
        .positive()
        .default(64 * mebibyte)
        .describe("How much is kept for each caller. The oldest results go first."),
    })
    .prefault({})
    .describe("Results that are too large for a model."),
  runCode: z
    .strictObject({
      enabled: z.boolean().default(true).describe("`false` removes `run_code`."),
      timeoutSeconds: seconds().max(3600).default(30).describe("How long a script may take, with its calls."),
      memoryBytes: z
        .int()
        .min(16 * mebibyte)
        .max(1024 * mebibyte)
        .default(128 * mebibyte)
        .describe("The memory of one script."),
      maxCalls: z.int().positive().default(200).describe("How many calls one script may make."),
      outputBytes: z.int().positive().default(mebibyte).describe("The most that a script may return."),
    })
    .prefault({})
    .describe("The caps on `run_code`."),
};
