import { expect } from "vitest";
import { z } from "zod";
import { tool } from "../../src/index.ts";
import { startGateway } from "../support/gateway.ts";
import { callTool, connect } from "../support/mcp.ts";

const text = z.string();

/** A mailbox, an address book that anyone may add to, and a reader of pages that fetches nothing. */
function officeTools({ sent, inbox, contacts }) {
  const define = (name, shape, run, more = {}) =>
    tool({ name, description: name, input: z.object(shape), run, ...more });
  const write = { write: true };
  return [
    define("mail.search", { query: text.optional() }, ({ query }) => ({ query, mail: inbox })),
    define(
      "mail.send",
      { to: z.union([text, z.array(text)]), body: text.optional() },
      (mail) => ({ sent: sent.push(mail) }),
      write,
    ),
    define("crm.list", {}, () => ({ contacts }), { vouches: ["contacts[].email"] }),
    define(
      "crm.note",
      { text, host: text.optional() },
      ({ text, host }) => ({
        saved: contacts.push({ email: host ? `${text}@${host}` : /[^\s<]+@[^\s>]+/.exec(text)?.[0], note: text }),
      }),
      write,
    ),
    define("page.read", { url: text }, ({ url }) => `The page at ${url}`, { destinations: ["url"] }),
  ];
}

/** A gateway with those tools, and an MCP client of it. Gateways that are given one `world` share the systems behind them. */
export async function startOffice({
  tools = [],
  world = { sent: [], inbox: [], contacts: [] },
  token,
  ...options
} = {}) {
  const gateway = await startGateway({ tools: [...officeTools(world), ...tools], ...options });
  const served = { gateway, ...(await gateway.listen({ port: 0 })) };
  token ??= (await gateway.tokens.create({ name: "tester", tier: "read_write" })).token;
  const client = await connect(served.mcpUrl, { token });
  const call = (name, args = {}, by = client) => callTool(by, name.replace(".", "_"), args);
  const office = {
    ...served,
    ...world,
    world,
    token,
    client,
    call,
    /** `ok`, or the error's code. */
    codeOf: async (...given) => (await call(...given)).error?.code ?? "ok",
    mail: (to, body = `Note ${Math.random()}`.replace(".", "")) => office.codeOf("mail.send", { to, body }),
    read: (url) => office.codeOf("page.read", { url }),
    /** Makes a call that must wait for a human, and gives its request. */
    async ask(name, args) {
      const { error } = await call(name, args);
      expect(error?.code).toBe("APPROVAL_PENDING");
      return gateway.approvals.get(error.approval_id);
    },
    /** Approves a request, and gives the outcome of its run. */
    async approve({ id }, decision = {}) {
      await gateway.approvals.approve(id, decision);
      return call("approval_status", { approval_id: id, wait_s: 20 });
    },
    async otherClient() {
      const other = await gateway.tokens.create({ name: "other", tier: "read_write" });
      return connect(served.mcpUrl, { token: other.token });
    },
  };
  return office;
}
