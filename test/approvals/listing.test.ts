import { freshSqlite } from "../support/stores.ts";
import { listingContract } from "./listing-contract.ts";

listingContract(freshSqlite);
