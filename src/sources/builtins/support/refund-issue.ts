import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { amount, found, id, nameOf, reason } from "./helpdesk/fields.ts";
import { helpdeskOf } from "./helpdesk/service.ts";

const refundIssue: Builtin = (host) =>
  tool({
    name: "refund_issue",
    description: "Refund part or all of an order, never more than was paid. Gives the refund and the order.",
    input: z.strictObject({ order_id: id, amount_minor: amount, reason }),
    write: true,
    risk: "high",
    async preview({ order_id, amount_minor }, ctx) {
      const before = found(await (await helpdeskOf(host, ctx)).getOrder(order_id), `order ${order_id}`);
      const refundable = before.paid_minor - before.refunded_minor;
      if (amount_minor > refundable)
        return { warning: `At most ${refundable} minor units can be refunded, so this would fail.`, order: before };
      return { before, after: { ...before, refunded_minor: before.refunded_minor + amount_minor } };
    },
    async run({ order_id, amount_minor, reason }, ctx) {
      const helpdesk = await helpdeskOf(host, ctx);
      const issued = await helpdesk.issueRefund(order_id, amount_minor, { reason, by: nameOf(ctx) });
      return found(issued, `order ${order_id}`);
    },
  });

export default refundIssue;
