import type { ServerResponse } from "node:http";
import { type GzipPrefix, gzipPrefix, maxSuffixBytes } from "../../../lib/gzip-prefix.ts";
import { acceptsGzip } from "./accept.ts";

const minGzipBytes = 16 * 1024;
const opening = '{"jsonrpc":"2.0","result":{"tools":';
const gzipped = new WeakMap<Buffer, Promise<GzipPrefix>>();

/**
 * Answers `tools/list` with these tools, followed by `closing`, which has the request's id. A long list is compressed
 * once for all who share it. Nothing from the request is compressed with it, so no guess can be tested by the length.
 */
export async function sendList(response: ServerResponse, tools: Buffer, closing: string): Promise<void> {
  const closingBytes = Buffer.byteLength(closing);
  const isWorthIt = tools.length >= minGzipBytes && closingBytes <= maxSuffixBytes;
  if (!isWorthIt || !acceptsGzip(response.req.headers["accept-encoding"])) {
    const length = opening.length + tools.length + closingBytes;
    response.writeHead(200, { "content-type": "application/json", "content-length": length }).cork();
    response.write(opening);
    response.write(tools);
    response.end(closing);
    return;
  }
  const compressing = gzipped.get(tools) ?? gzipPrefix(Buffer.concat([Buffer.from(opening), tools]));
  gzipped.set(tools, compressing);
  const { bytes, endWith } = await compressing;
  const end = endWith(closing);
  const length = bytes.length + end.length;
  response.writeHead(200, { "content-type": "application/json", "content-encoding": "gzip", "content-length": length });
  response.write(bytes);
  response.end(end);
}
