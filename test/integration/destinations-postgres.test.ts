import { destinationsContract } from "../destinations/contract.ts";
import { usePostgres } from "../support/postgres.ts";

const freshDatabase = usePostgres();

destinationsContract(async () => ({ url: await freshDatabase(), key: "k".repeat(32) }));
