import { serveCompany } from "../admin/company.ts";
import { bearer } from "../admin/support.ts";
import { callTool } from "../support/mcp.ts";

export const roles = {
  support: { members: ["group:support"], tier: "read_write" },
  finance: { members: ["group:finance"], can: ["approve"] },
  ops: { members: ["group:ops"], can: ["approve"] },
};

export const rule = (name, more = {}) => ({ name, tools: ["refund"], effect: "approve", ...more });
export const big = rule("big", { when: "args.amount > 100", approvers: ["finance"], quorum: 2 });

/** The shop under rules. Ana works in support, and her agent makes the calls; Fay and Fin are in finance, Olga in ops. */
export async function serveRules(rules, { risk = "low", refund = {}, ...options } = {}) {
  const company = await serveCompany({ roles, policy: { rules }, refund: { risk, ...refund }, ...options });
  const { core, gateway, signedIn } = company;
  const voter = (api) => ({
    api,
    approve: (id, body = {}) => api(`POST approvals/${id}/approve`, body),
    reject: (id) => api(`POST approvals/${id}/reject`, { reason: "No." }),
    read: async (id) => (await api(`approvals/${id}`)).body,
  });
  const person = async (name, ...groups) => {
    const signed = await signedIn(name, ...groups);
    return { ...signed, ...voter(signed.api) };
  };
  const ana = await person("ana", "support");
  const agentToken = await ana.newToken();
  const agent = await ana.connect({ token: agentToken.token });
  const call = (args, tool = "refund") => callTool(agent, tool, typeof args === "number" ? { amount: args } : args);
  return {
    ...company,
    refunds: gateway.refunds,
    ana,
    agentToken,
    fay: await person("fay", "finance"),
    fin: await person("fin", "finance"),
    olga: await person("olga", "ops"),
    person,
    call,
    /** The operator's token that has no role and no owner. */
    root: voter(company.api),
    /** A voter who shows a token. */
    bearing: (token) => voter((line, body) => company.api(line, body, bearer(token))),
    async ask(args) {
      const { error } = await call(args);
      if (error?.code !== "APPROVAL_PENDING") throw new Error(`Not pending: ${JSON.stringify(error)}`);
      return error.approval_id;
    },
    collect: (id, wait = 15) => call({ approval_id: id, wait_s: wait }, "approval_status"),
    /** Puts other settings in force, as a reload does. */
    reload({ rules: now = core.settings().policy.rules, ...others }) {
      const { settings } = core.config;
      return core.apply({
        ...core.config,
        settings: { ...settings, ...others, policy: { ...settings.policy, rules: now } },
      });
    },
  };
}
