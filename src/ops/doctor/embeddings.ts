import type { Host } from "../../features/feature.ts";
import { messageOf } from "../../lib/errors.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

/** Long enough for a local server to load its model. */
const timeoutSeconds = 30;

/** Embeds one word, which proves the URL, the key and the model. */
export async function checkEmbeddings({ settings }: Host): Promise<Finding[]> {
  const { embeddings } = settings();
  if (!embeddings) return [];
  const { Endpoint } = await import("../../features/catalogue/embeddings/endpoint.ts");
  const startedAt = Date.now();
  try {
    const [vector] = await new Endpoint(embeddings).embed(["ping"], timeoutSeconds);
    const seconds = (Date.now() - startedAt) / 1000;
    const found = `${embeddings.model} gives ${vector?.values.length} dimensions.`;
    if (seconds <= embeddings.timeoutSeconds) return [ok("embeddings", found)];
    return [warn("embeddings", `${found} It took ${seconds} s, and a search waits only embeddings.timeout_s.`)];
  } catch (error) {
    const remedy = "Check its base_url, which usually ends in /v1, its model and its api_key.";
    return [fail("embeddings", `${messageOf(error).replace(/\.?$/, ".")} Search goes by words alone. ${remedy}`)];
  }
}
