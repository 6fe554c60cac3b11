import { z } from "zod";
import { coreOf } from "../../src/gateway/gateway.ts";
import { anyTool } from "../support/tools.ts";

export const roles = {
  staff: { members: ["*@example.com"], tier: "read_write" },
  ops: { members: ["group:ops"], tier: "read_write" },
  finance: { members: ["group:finance"], can: ["approve"] },
  legal: { can: ["approve"] },
};

export const bigRefunds = {
  name: "big-refunds",
  tools: ["billing.refund"],
  when: "args.amount > 10000",
  effect: "approve",
  approvers: ["finance"],
  quorum: 2,
};

export const noProduction = {
  name: "no-production",
  tools: ["repo.*"],
  when: 'tool.write && has(args.owner) && args.owner == "prod" && !("ops" in caller.roles)',
  effect: "deny",
  message: "Only ops may change production.",
};

/** A refund, a write and a read. `ran` has the name of each tool that reached its handler. */
export function business() {
  const ran = [];
  const logged = (name, options = {}) => anyTool(name, { run: () => ran.push(name) && "done", ...options });
  const owner = z.object({ owner: z.string().default("prod") });
  const refund = z.object({ amount: z.number(), pin: z.int().optional(), note: z.string().optional() });
  const tools = [
    logged("billing.refund", { write: true, input: refund, redact: ["pin"] }),
    logged("repo.push", { write: true, input: owner }),
    logged("repo.read", { input: owner }),
  ];
  return { ran, tools, logged };
}

/** A new token's caller, as the gateway would admit it. */
export async function tokenCaller(gateway, options) {
  const { tokens, directory } = coreOf(gateway);
  const { id } = await tokens.create({ name: crypto.randomUUID(), ...options });
  return directory.callerOfToken(await tokens.find(id));
}
