import { dashboardStoreContract } from "../admin/store-contract.ts";
import { listingContract } from "../approvals/listing-contract.ts";
import { usePostgres } from "../support/postgres.ts";

const freshDatabase = usePostgres();

const fresh = async () => ({ url: await freshDatabase(), key: "k".repeat(32) });

dashboardStoreContract(fresh);
listingContract(fresh);
