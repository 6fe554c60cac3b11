import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { coreOf } from "../../src/gateway/gateway.ts";
import { libraryActor } from "../../src/store/events.ts";
import { folderWith, startGateway } from "../support/gateway.ts";
import { callTool, connect, toolNames } from "../support/mcp.ts";
import { fixture, running, settled } from "./support.ts";

export const pastedToken = { fields: { token: { label: "Token" } } };

/** The personal fixture server in a folder of its own. `lists` says what it lists to each name, or to "*". */
export function personalServer(lists = { "*": { tools: { whoami: "Says who you are." } } }, settings = {}) {
  const cwd = folderWith({ "lists.json": JSON.stringify(lists) });
  const events = (kind: string, who?: string) =>
    (existsSync(join(cwd, "events.jsonl")) ? readFileSync(join(cwd, "events.jsonl"), "utf8").split("\n") : [])
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter((event) => event.event === kind && (!who || event.who === who));
  const started = (who?: string) => events("start", who).map(({ pid }) => pid);
  return {
    entry: {
      ...{ name: "up", command: process.execPath, args: [fixture("personal-server.js")], cwd },
      ...{ perUser: pastedToken, env: { TOKEN: "${user.token}" }, ...settings },
    },
    events,
    started,
    alive: (who?: string) => running(started(who)),
    change(changed) {
      writeFileSync(join(cwd, "next.json"), JSON.stringify(changed));
      renameSync(join(cwd, "next.json"), join(cwd, "lists.json"));
    },
    touch: (file: string) => writeFileSync(join(cwd, file), ""),
  };
}

/** A listening gateway. `person` gives someone a token and a real client. */
export async function company(options) {
  const gateway = await settled(await startGateway(options));
  const core = coreOf(gateway);
  const { url, mcpUrl } = await gateway.listen({ port: 0 });
  let count = 0;

  async function person(name: string, { tokenOptions = {}, ...clientOptions } = {}) {
    const email = `${name}@example.com`;
    const { token } = await gateway.tokens.create({
      ...{ name: `${name}-${new URL(url).port}-${count++}`, owner: email, tier: "read_write" },
      ...tokenOptions,
    });
    const record = await core.people.withEmail(email);
    const client = await connect(mcpUrl, { token, ...clientOptions });
    const self = {
      ...{ email, token, client, id: record.id },
      call: (tool: string, args = {}) => callTool(client, tool, args),
      /** The listed tools of the server `up`. Each call asks the gateway, and not the client's cache. */
      names: async () => (await toolNames({ listTools: self.list })).filter((each) => each.startsWith("up_")),
      list: () => client.request({ method: "tools/list" }),
      async connect(secret = `${name}:secret-value`, source = "up") {
        await core.accounts.require(source).connect(record, libraryActor, { values: { token: secret } });
        return self;
      },
      disconnect: (source = "up") => core.accounts.require(source).disconnect(record, libraryActor),
    };
    return self;
  }
  const connected = async (name: string, more = {}) => (await person(name, more)).connect();
  return { gateway, core, url, mcpUrl, person, connected };
}
