import { on } from "node:events";
import PQueue from "p-queue";
import { messageOf } from "../../lib/errors.ts";
import { startWorker } from "../../lib/start-worker.ts";
import { type ConversionSettings, type ConvertedDocument, convertDocument } from "./conversion.ts";
import { Budget, TooComplexError } from "./document/budget.ts";
import { type DocumentFile, type FileReader, UnreachableError } from "./document/files.ts";
import { type Loaded, loadDocument } from "./document/load.ts";

export interface WorkerData {
  readonly url: string;
  readonly settings: ConversionSettings;
}

export type WorkerMessage = { wanted: string } | Loaded<ConvertedDocument> | { error: string; isTooComplex: boolean };
export type FileReply = { url: string } & ({ file: DocumentFile } | { error: string; isUnreachable: boolean });

/** A document of this size converts in less time than a worker takes to start. */
const maxSmallBytes = 256 * 1024;
const maxSmallSteps = 20_000;

/** Each holds a whole parsed document in memory. */
const workers = new PQueue({ concurrency: 4 });

/** Converts on the event loop. Gives `undefined` as soon as the document proves not to be small. */
export async function convertIfSmall(
  files: FileReader,
  settings: ConversionSettings,
): Promise<Loaded<ConvertedDocument> | undefined> {
  let total = 0;
  async function read(url: string): Promise<DocumentFile> {
    const file = await files.read(url);
    total += file.bytes.length;
    if (total > maxSmallBytes) throw new TooComplexError();
    return file;
  }
  try {
    const budget = new Budget(maxSmallSteps);
    return await loadDocument({ url: files.url, read }, (document) => convertDocument(settings, document), budget);
  } catch (error) {
    if (error instanceof TooComplexError) return undefined;
    throw error;
  }
}

/** Converts in a thread of its own, whose memory is freed with it. */
export function convertInWorker(
  files: FileReader,
  settings: ConversionSettings,
  signal: AbortSignal,
): Promise<Loaded<ConvertedDocument>> {
  return workers.add(() => runWorker(files, settings, signal), { signal });
}

async function runWorker(
  files: FileReader,
  settings: ConversionSettings,
  signal: AbortSignal,
): Promise<Loaded<ConvertedDocument>> {
  const workerData: WorkerData = { url: files.url, settings };
  const worker = startWorker(new URL("./convert.worker.js", import.meta.url), { workerData });
  try {
    for await (const [message] of on(worker, "message", { signal }) as AsyncIterable<[WorkerMessage]>) {
      if ("result" in message) return message;
      if ("error" in message) throw new (message.isTooComplex ? TooComplexError : Error)(message.error);
      void replyFor(message.wanted, files).then((reply) => worker.postMessage(reply));
    }
    throw new Error("The conversion ended with no result.");
  } catch (error) {
    if (Object(error).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
    throw new TooComplexError("There is not enough memory to convert the document.");
  } finally {
    void worker.terminate();
  }
}

function replyFor(url: string, files: FileReader): Promise<FileReply> {
  return files.read(url).then(
    (file) => ({ url, file }),
    (error: unknown) => ({ url, error: messageOf(error), isUnreachable: error instanceof UnreachableError }),
  );
}
