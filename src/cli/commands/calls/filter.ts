import { type Command, Option } from "commander";
import { codeFilters } from "../../../features/audit/calls.ts";
import { withSearchOptions } from "../../search-options.ts";

/** Adds the options that make a `CallFilter`. */
export function withFilter(command: Command): Command {
  return withSearchOptions(command)
    .option("--tool <name>", "only this tool's, by dotted name")
    .option("--caller <name>", "only this caller's")
    .option("--person <email>", "only this person's, and their tokens'")
    .addOption(new Option("--code <code>", "only those that ended so").choices(codeFilters));
}
