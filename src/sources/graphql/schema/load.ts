import { once } from "node:events";
import { getIntrospectionQuery } from "graphql/utilities/getIntrospectionQuery.js";
import PQueue from "p-queue";
import type { GraphqlSettings } from "../../../config/sections/graphql.ts";
import { messageOf } from "../../../lib/errors.ts";
import { startWorker } from "../../../lib/start-worker.ts";
import { decodeText } from "../../../lib/text.ts";
import { version } from "../../../package.ts";
import { withCredential } from "../../openapi/credentials.ts";
import { DocumentFiles, isRemote } from "../../openapi/document/files.ts";
import type { LoadParts } from "../../openapi/http-source.ts";
import { parseResponse, requestHeaders, summaryOf } from "../response.ts";
import type { Conversion, ConvertedSchema } from "./convert.ts";

type Parts = LoadParts<GraphqlSettings>;

/** A server refuses the whole query if it lacks one of these, so each is asked for only until it has been refused. */
const introspections = [{ oneOf: true, inputValueDeprecation: true }, { inputValueDeprecation: true }, {}];
/** A longer answer is no refusal, and is parsed off the event loop. */
const maxRefusalBytes = 256 * 1024;
const timeoutMs = 60_000;

/** Each holds a whole parsed schema in memory. */
const workers = new PQueue({ concurrency: 4 });

/** Reads a schema, and converts it in a thread of its own, so that neither it nor the parser stays in memory. */
export async function loadSchema(settings: GraphqlSettings, parts: Parts): Promise<ConvertedSchema> {
  const { name, url, schema, include, exclude, namespaces } = settings;
  const file = schema === undefined ? await introspect(url, parts) : await read(schema, parts);
  const { signal } = parts;
  return workers.add(() => convertInWorker({ ...file, name, include, exclude, namespaces }, signal), { signal });
}

async function read(spec: string, parts: Parts): Promise<Pick<Conversion, "bytes" | "label">> {
  const { egress, maxBytes, signal, onRead } = parts;
  const { fetch } = egress.open(isRemote(spec) ? [spec] : [], { signal }, { maxBytes });
  const files = new DocumentFiles({ spec, maxBytes, fetch, onRead });
  return { bytes: (await files.read(files.url)).bytes, label: files.label };
}

async function introspect(url: string, parts: Parts): Promise<Pick<Conversion, "bytes" | "label">> {
  let refusal = "";
  for (const options of introspections) {
    const { response, bytes } = await post(url, getIntrospectionQuery(options), parts);
    const { ok, status, headers } = response;
    const small = bytes.length > maxRefusalBytes ? undefined : parseResponse(decodeText(bytes));
    if (ok && (bytes.length > maxRefusalBytes || small?.data)) return { bytes, label: `The answer of ${url}` };
    if (headers.has("location"))
      throw new Error(`${url} redirects to ${headers.get("location")?.split("?")[0]}. Correct url.`);
    if (!small?.errors.length && ![401, 403].includes(status))
      throw new Error(`${url} answered HTTP ${status}, with no GraphQL response.`);
    refusal = summaryOf(small?.errors.slice(0, 1) ?? []).replace(/\.$/, "") || `HTTP ${status}`;
    if (!ok && status !== 400 && status !== 422) break;
  }
  throw new Error(`${url} refused introspection: ${refusal}. Check the credentials, or name a file under schema.`);
}

async function post(url: string, query: string, parts: Parts): Promise<{ response: Response; bytes: Uint8Array }> {
  const { egress, credentials, maxBytes, signal } = parts;
  const { fetch } = egress.open([url], { signal }, { maxBytes });
  const credential = await credentials.get();
  const own = { ...requestHeaders, "user-agent": `toolkeep/${version}` };
  const { headers, search } = withCredential({ headers: own, query: [] }, credential);
  try {
    const response = await fetch(Object.assign(new URL(url), { search }), {
      method: "POST",
      headers,
      body: JSON.stringify({ query }),
      redirect: "manual",
      signal: AbortSignal.timeout(timeoutMs),
    });
    if (response.status === 401) await credential.refused?.(response);
    return { response, bytes: new Uint8Array(await response.arrayBuffer()) };
  } catch (error) {
    throw new Error(
      `Cannot fetch the schema of ${url}: ${messageOf(Object(error).cause ?? error).replace(/\.$/, "")}.`,
    );
  }
}

async function convertInWorker(workerData: Conversion, signal: AbortSignal): Promise<ConvertedSchema> {
  const worker = startWorker(new URL("./graphql-schema.worker.js", import.meta.url), { workerData });
  try {
    return (await once(worker, "message", { signal }))[0];
  } finally {
    void worker.terminate();
  }
}
