import { messageOf } from "../../../lib/errors.ts";
import type { JsonObject } from "../../../lib/json.ts";
import { decodeText } from "../../../lib/text.ts";
import { type Budget, TooComplexError } from "./budget.ts";
import { type FileReader, filesAtOnce, labelOf, UnreachableError } from "./files.ts";
import { checkRoot, parseText } from "./parse.ts";
import { References } from "./references.ts";

export interface ApiDocument {
  readonly url: string;
  readonly root: JsonObject;
  readonly references: References;
}

export interface Loaded<Result> {
  readonly result: Result;
  /** False if one of the files was unreachable. */
  readonly isComplete: boolean;
}

const maxRounds = 50;

/**
 * Reads and converts a document, repeating while that finds references to unread files. So only the files that
 * requests need are read.
 */
export async function loadDocument<Result>(
  files: FileReader,
  convert: (document: ApiDocument) => Result,
  budget?: Budget,
): Promise<Loaded<Result>> {
  const { value, size, foundAt } = await parseFile(files, files.url);
  const references = new References(budget);
  const document = { url: files.url, root: checkRoot(value, labelOf(files.url)), references };
  references.add(files.url, value, size, foundAt);
  let isComplete = true;

  async function readAll(queue: string[]): Promise<void> {
    for (let url = queue.pop(); url !== undefined; url = queue.pop()) {
      try {
        const file = await parseFile(files, url);
        references.add(url, file.value, file.size, file.foundAt);
      } catch (error) {
        if (error instanceof TooComplexError) throw error;
        if (error instanceof UnreachableError) isComplete = false;
        references.refuse(url, messageOf(error).replace(/\.$/, ""));
      }
    }
  }

  for (let round = 0; round < maxRounds; round++) {
    const result = references.budget.borrow(() => convert(document));
    const queue = [...references.wanted];
    if (queue.length === 0) return { result, isComplete };
    await Promise.all(Array.from({ length: filesAtOnce }, () => readAll(queue)));
  }
  throw new TooComplexError(`The document's files refer to further files more than ${maxRounds} times over.`);
}

async function parseFile(files: FileReader, url: string): Promise<{ value: unknown; size: number; foundAt: string }> {
  const { bytes, foundAt } = await files.read(url);
  const text = decodeText(bytes);
  return { value: await parseText(text, labelOf(url)), size: text.length, foundAt };
}
