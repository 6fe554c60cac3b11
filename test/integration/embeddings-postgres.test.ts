import { embeddingsContract } from "../catalogue/embeddings-contract.ts";
import { usePostgres } from "../support/postgres.ts";

const freshDatabase = usePostgres();

embeddingsContract(async () => ({ url: await freshDatabase(), key: "k".repeat(32) }));
