import { json } from "node:stream/consumers";
import { serveHttp } from "../support/gateway.ts";

/** Each dimension stands for one meaning. The made-up words have no match in any lexicon. */
const meanings = [/refund|zorblat/, /salar|payroll|quenfy/, /ticket|vimzo/, /order/, /filler/];

export const key = "sk-embeddings-0123456789";

/**
 * A loopback server that follows OpenAI's embeddings API, and gives `data` in reverse, as its `index` allows. `answer`,
 * once set, may answer in its place by returning true.
 */
export async function embeddingsServer() {
  const state = { requests: [], answer: undefined, padding: 0 };
  const { url } = await serveHttp(async (request, response) => {
    const body = await json(request);
    const send = (status, value) => {
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
      return true;
    };
    state.requests.push(body);
    if (await state.answer?.(body, send, response)) return;
    const { authorization } = request.headers;
    if (request.url !== "/v1/embeddings") return send(404, { error: { message: "Not found." } });
    if (authorization !== `Bearer ${key}`) return send(401, { error: { message: `Incorrect key: ${authorization}` } });
    const data = body.input.map((text, index) => ({
      object: "embedding",
      index,
      embedding: [0.1, ...meanings.map((meaning) => Number(meaning.test(text))), ...Array(state.padding).fill(0)],
    }));
    send(200, {
      object: "list",
      model: body.model,
      data: data.reverse(),
      usage: { prompt_tokens: 1, total_tokens: 1 },
    });
  });
  return Object.assign(state, {
    settings: { baseUrl: `${url}/v1`, model: "small", apiKey: key, timeoutSeconds: 20 },
    /** The texts of tools, which have a colon where the tests' queries have none. */
    toolTexts: () => state.requests.flatMap(({ input }) => input).filter((text) => text.includes(": ")),
    queries: () => state.requests.flatMap(({ input }) => input).filter((text) => !text.includes(": ")),
  });
}
