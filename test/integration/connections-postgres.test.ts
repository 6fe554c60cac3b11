import { accountsContract } from "../connections/contract.ts";
import { usePostgres } from "../support/postgres.ts";

const freshDatabase = usePostgres();

accountsContract(async () => ({ url: await freshDatabase(), key: "k".repeat(32) }));
