import { dirname, resolve } from "node:path";
import { stringify } from "yaml";
import { editConfig } from "../../config/edit.ts";
import { ConfigFile } from "../../config/file.ts";
import { configFrom, envFileIn, loadConfig } from "../../config/load.ts";
import { expand } from "../../config/variables.ts";
import { messageOf } from "../../lib/errors.ts";
import { type Found, readClientFile } from "./client-file.ts";
import type { ServerEntry } from "./entry.ts";
import { EnvFile } from "./env-file.ts";
import { addServerEntry, sourceNames } from "./server-entries.ts";
import { isThisGateway } from "./this-gateway.ts";

export interface Imported {
  name: string;
  status: "imported" | "skipped";
  notes: string[];
}

/** Adds the servers of another client's file to a config file. One that cannot be added is skipped, with the reason. */
export async function importClientFile(configPath: string, clientPath: string): Promise<Imported[]> {
  const found = await readClientFile(clientPath);
  const folder = dirname(resolve(configPath));
  const { settings } = await loadConfig(configPath);
  const results: Imported[] = [];
  await editConfig(configPath, async (editor) => {
    const envFile = await EnvFile.read(envFileIn(folder));

    async function add({ name, entry: theirs, envFile: theirFile, notes }: Found): Promise<Imported> {
      if (!theirs) return { name, status: "skipped", notes };
      if (sourceNames(editor).includes(name)) throw new Error("the config has a source of this name already");
      if (isThisGateway(theirs, configPath, settings)) throw new Error("it is this gateway itself");
      await check(theirs, configPath);
      const whole = theirFile ? await envFile.merge(theirs, theirFile) : theirs;
      if (theirFile) notes.push("the variables of its envFile are read from .env");
      const { entry, names } = envFile.take({ ...whole, cwd: theirs.cwd === folder ? undefined : theirs.cwd });
      addServerEntry(editor, entry);
      const unset = new Set(expand(JSON.stringify(entry), envFile.variables).unset);
      const moved = names.length > 0 ? [`${names.join(", ")} went into .env`] : [];
      const wanted =
        unset.size > 0 ? [`it is off until ${[...unset].join(", ")} is set, in .env or the environment`] : [];
      return { name, status: "imported", notes: [...notes, ...moved, ...wanted] };
    }

    for (const server of found) {
      const skipped = (error: unknown): Imported => ({
        name: server.name,
        status: "skipped",
        notes: [messageOf(error)],
      });
      results.push(await envFile.allOrNothing(() => add(server)).catch(skipped));
    }
    await envFile.save();
  });
  return results;
}

/** Validates one entry alone, so that a bad one does not stop the rest. */
async function check(entry: ServerEntry, configPath: string): Promise<void> {
  await configFrom(new ConfigFile(configPath, stringify({ mcp_servers: [entry] }))).catch((error: Error) => {
    throw new Error(error.message.replace(/^.* mcp_servers\[0\][.:] ?/gm, "").replaceAll("\n", "; "));
  });
}
