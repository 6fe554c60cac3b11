import { coreOf } from "../../src/gateway/gateway.ts";
import { invite } from "../../src/identity/invitations.ts";
import { libraryActor } from "../../src/store/events.ts";
import { startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";
import { freshSqlite } from "../support/stores.ts";
import { acceptInvitation, userAgent } from "../support/user-agent.ts";

export const roles = {
  staff: { members: ["*@example.com"], tier: "read_write" },
  ops: { members: ["ops@example.com"], can: ["approve", "audit", "manage"] },
};

/** A gateway whose people come in by invitation. `replica` starts another on its store, with other options. */
export async function startCompany({ store: given, ...options }) {
  const store = given ?? (await freshSqlite());
  async function replica(changes = {}) {
    const gateway = await startGateway({ store, roles, ...options, ...changes });
    return { gateway, core: coreOf(gateway), ...(await gateway.listen({ port: 0 })) };
  }
  const first = await replica();

  /** Someone with a signed-in browser and an agent. */
  async function person(name: string) {
    const email = `${name}@example.com`;
    const browser = userAgent();
    await acceptInvitation(browser, (await invite(first.core, email, libraryActor, first.url)).url);
    const { token } = await first.gateway.tokens.create({ name, owner: email });
    const { id } = await first.core.people.withEmail(email);
    const clients = new Map();

    async function call(tool: string, args = {}, { mcpUrl } = first) {
      if (!clients.has(mcpUrl)) clients.set(mcpUrl, connect(mcpUrl, { token }));
      return callTool(await clients.get(mcpUrl), tool, args);
    }

    /** Takes `"PUT me/connections/x"`, or a bare route for a GET. */
    async function api(line: string, body?, { url } = first) {
      const [route, method = "GET"] = line.split(" ").reverse();
      const init = { method, body: JSON.stringify(body), headers: { origin: url } };
      const response = await browser.send(`${url}/api/${route}`, init);
      const text = await response.text();
      return { status: response.status, text, body: text && JSON.parse(text) };
    }

    return {
      id,
      email,
      token,
      browser,
      call,
      api,
      link: `${first.url}/connect/tracker?person=${id}`,
      paste: (key: string) => api("PUT me/connections/tracker", { fields: { token: key } }),
      state: async (at = first) => (await api("me/connections", undefined, at)).body[0].state,
    };
  }

  return { ...first, store, replica, person };
}
