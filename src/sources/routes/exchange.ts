import { createServer, type IncomingMessage, type RequestListener, request } from "node:http";
import { type Duplex, duplexPair, pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { tooLarge } from "../../isolation/egress/body.ts";
import { ToolError } from "../../model/errors.ts";
import { isRead } from "../openapi/document/operations.ts";
import type { Reply } from "../openapi/wire/reply.ts";
import type { WireRequest } from "../openapi/wire/request.ts";

export interface ExchangeOptions {
  readonly signal: AbortSignal;
  readonly maxBytes: number;
  /** Whether the caller came over TLS, for apps that insist on it. */
  readonly isSecure: boolean;
}

/**
 * Sends requests to an app over a connection that exists only in memory. The app gets Node's real request and
 * response, so every middleware works, and no port is opened.
 */
export function inProcess(listener: RequestListener): (wire: WireRequest, options: ExchangeOptions) => Promise<Reply> {
  // A tRPC query has its whole input in its URL.
  const server = createServer({ maxHeaderSize: 2 ** 20 }, listener);
  return ({ method, path, query, headers, body }, { signal, maxBytes, isSecure }) =>
    new Promise((resolve, reject) => {
      const [near, far] = duplexPair();
      near.once("close", () => far.destroy());
      far.once("close", () => near.push(null));
      server.emit("connection", asSocket(far, isSecure));
      const options = {
        method,
        path: query.length > 0 ? `${path}?${query.join("&")}` : path,
        headers: { ...Object.fromEntries(headers), ...(body && { "content-length": body.length }) },
        signal,
        createConnection: () => near,
      };
      request(options, (response) => resolve(replyOf(response, maxBytes)))
        .on("error", (error) => reject(unanswered(method, error)))
        .end(body);
    });
}

/** The app received the request, so a write may have happened. */
function unanswered(method: string, { code }: NodeJS.ErrnoException): ToolError {
  const message = `The route gave no reply that can be read (${code}).`;
  return new ToolError("UPSTREAM_ERROR", message, isRead(method) ? {} : { outcomeUnknown: true });
}

/** It is not loopback's, so that a route which trusts this machine does not trust every caller. */
export const inProcessAddress = "0.0.0.0";

function asSocket(stream: Duplex, encrypted: boolean): Duplex {
  const same = (): Duplex => stream;
  return Object.assign(stream, {
    remoteAddress: inProcessAddress,
    encrypted,
    setTimeout: same,
    setNoDelay: same,
    setKeepAlive: same,
  });
}

function replyOf(response: IncomingMessage, maxBytes: number): Reply {
  const lines = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value) => [name, value]),
  );
  return {
    status: response.statusCode ?? 500,
    headers: new Headers(lines),
    async arrayBuffer() {
      const chunks: Buffer[] = [];
      let bytes = 0;
      for await (const chunk of decompressed(response)) {
        bytes += chunk.length;
        if (bytes > maxBytes) throw tooLarge(maxBytes);
        chunks.push(chunk);
      }
      return new Uint8Array(Buffer.concat(chunks)).buffer;
    },
  };
}

/** Some routes compress whatever the request accepts. Reading the result throws if either stream fails. */
function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"]?.toLowerCase() ?? "";
  if (!/^(br|deflate|(x-)?gzip)$/.test(encoding)) return response;
  return pipeline(response, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
}
