import { dirname, resolve } from "node:path";
import { addressOf } from "../../config/address.ts";
import type { Settings } from "../../config/settings.ts";
import type { ServerEntry } from "./entry.ts";

/** Whether an entry leads back to the gateway of this config, which would then start or call itself without end. */
export function isThisGateway(entry: ServerEntry, configPath: string, settings: Settings): boolean {
  return entry.url === undefined ? startsIt(entry, resolve(configPath)) : callsIt(entry.url, settings);
}

function startsIt({ command = "", args = [], cwd = "" }: ServerEntry, config: string): boolean {
  const line = [command, ...args].join(" ");
  if (!line.includes("mcp serve")) return false;
  const takesDefault = /toolkeep/i.test(line) && !line.includes("--config");
  const files = takesDefault ? ["toolkeep.yaml"] : args.map((arg) => arg.replace(/^--config=/, ""));
  return files.some((file) => resolve(dirname(config), cwd, file) === config);
}

function callsIt(url: string, { server }: Settings): boolean {
  const addresses = [server, { ...server, publicUrl: undefined }].map((each) => addressOf({ server: each }));
  const plain = (text: string): string => text.replace("//localhost:", "//127.0.0.1:").replace(/\/$/, "");
  return addresses.some((address) => plain(`${address}/mcp`) === plain(url));
}
