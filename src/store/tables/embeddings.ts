import type { Kysely } from "kysely";

/** The embedding of one tool's text. */
export interface EmbeddingRow {
  /** A keyed hash of the endpoint, the model and the text. */
  id: string;
  /** A signed byte for each dimension, in base64 and encrypted. Null while a process is embedding the text. */
  sealed: string | null;
  used_at: number;
}

export interface EmbeddingTables {
  embeddings: EmbeddingRow;
}

export function embeddingPlace(id: string): string {
  return `embedding ${id}`;
}

export async function createEmbeddingTables(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable("embeddings")
    .addColumn("id", "text", (column) => column.primaryKey())
    .addColumn("used_at", "bigint", (column) => column.notNull())
    .addColumn("sealed", "text")
    .execute();
  await db.schema.createIndex("embeddings_by_use").on("embeddings").columns(["used_at", "id"]).execute();
}
