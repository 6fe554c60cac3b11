import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { amount, found, id, nameOf, reason } from "./helpdesk/fields.ts";
import { helpdeskOf } from "./helpdesk/service.ts";

const creditIssue: Builtin = (host) =>
  tool({
    name: "credit_issue",
    description: "Give a customer store credit, in the customer's currency. Gives the credit and the new balance.",
    input: z.strictObject({ customer_id: id, amount_minor: amount, reason }),
    write: true,
    risk: "high",
    async preview({ customer_id, amount_minor }, ctx) {
      const helpdesk = await helpdeskOf(host, ctx);
      const [customer] = await helpdesk.findCustomers({ id: customer_id }, { limit: 1, offset: 0 });
      const before = found(customer, `customer ${customer_id}`);
      return { before, after: { ...before, credit_minor: before.credit_minor + amount_minor } };
    },
    async run({ customer_id, amount_minor, reason }, ctx) {
      const helpdesk = await helpdeskOf(host, ctx);
      const issued = await helpdesk.issueCredit(customer_id, amount_minor, { reason, by: nameOf(ctx) });
      return found(issued, `customer ${customer_id}`);
    },
  });

export default creditIssue;
