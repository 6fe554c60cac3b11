import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../lib/errors.ts";
import { convertDocument } from "./conversion.ts";
import type { FileReply, WorkerData, WorkerMessage } from "./convert.ts";
import { TooComplexError } from "./document/budget.ts";
import { type DocumentFile, UnreachableError } from "./document/files.ts";
import { loadDocument } from "./document/load.ts";

// Parses and converts one document. The main thread reads its files, since it has the egress guard and the credentials.

const { url, settings } = workerData as WorkerData;
const post = (message: WorkerMessage): void => parentPort?.postMessage(message);
const waiting = new Map<string, (reply: FileReply) => void>();
parentPort?.on("message", (reply: FileReply) => waiting.get(reply.url)?.(reply));

async function read(wanted: string): Promise<DocumentFile> {
  post({ wanted });
  const reply = await new Promise<FileReply>((resolve) => waiting.set(wanted, resolve));
  waiting.delete(wanted);
  if ("file" in reply) return reply.file;
  throw new (reply.isUnreachable ? UnreachableError : Error)(reply.error);
}

loadDocument({ url, read }, (document) => convertDocument(settings, document))
  .then(post)
  .catch((error: unknown) => post({ error: messageOf(error), isTooComplex: error instanceof TooComplexError }));
