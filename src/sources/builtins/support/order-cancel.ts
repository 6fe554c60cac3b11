import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import type { Builtin } from "../host.ts";
import { found, id, nameOf, reason } from "./helpdesk/fields.ts";
import { helpdeskOf } from "./helpdesk/service.ts";

const orderCancel: Builtin = (host) =>
  tool({
    name: "order_cancel",
    description: "Cancel an order that has not shipped. It refunds nothing. Gives the order.",
    input: z.strictObject({ order_id: id, reason }),
    write: true,
    risk: "high",
    async preview({ order_id, reason }, ctx) {
      const before = found(await (await helpdeskOf(host, ctx)).getOrder(order_id), `order ${order_id}`);
      if (before.status !== "pending" && before.status !== "paid")
        return { warning: `The order is ${before.status} already, so it cannot be cancelled.`, order: before };
      return { before, after: { ...before, status: "cancelled", cancel_reason: reason } };
    },
    async run({ order_id, reason }, ctx) {
      const helpdesk = await helpdeskOf(host, ctx);
      const order = found(await helpdesk.cancelOrder(order_id, { reason, by: nameOf(ctx) }), `order ${order_id}`);
      const owed = order.paid_minor - order.refunded_minor;
      if (owed > 0)
        ctx.note(`${owed} minor units of ${order.currency} were paid and are not refunded yet; see refund_issue.`);
      return { order };
    },
  });

export default orderCancel;
