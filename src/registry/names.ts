import { createHash } from "node:crypto";

const maxPortableLength = 48;
const hashLength = 6;

/** The spelling that every client takes. Claude Desktop drops a whole server over one dot. */
export function portableName(name: string): string {
  const plain = name.replace(/[^A-Za-z0-9_-]/g, "_");
  if (plain.length <= maxPortableLength) return plain;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, hashLength);
  return `${plain.slice(0, maxPortableLength - hashLength - 1)}_${hash}`;
}

/** Whether a name, in either spelling, begins as those of a source's tools do. */
export function mayBeOf(spelling: string, source: string): boolean {
  return spelling.startsWith(source) && /[._]/.test(spelling[source.length] ?? "");
}
