import { freshSqlite } from "../support/stores.ts";
import { accountsContract } from "./contract.ts";

accountsContract(freshSqlite);
