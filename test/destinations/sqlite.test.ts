import { freshSqlite } from "../support/stores.ts";
import { destinationsContract } from "./contract.ts";

destinationsContract(freshSqlite);
