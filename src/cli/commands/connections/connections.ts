import type { Command } from "commander";
import { connectionsList } from "./list.ts";
import { connectionsRevoke } from "./revoke.ts";
import { connectionsSet } from "./set.ts";

export const connectionCommands: readonly Command[] = [connectionsList, connectionsSet, connectionsRevoke];
