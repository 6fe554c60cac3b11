import { z } from "zod";
import { tool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { Builtin } from "../host.ts";
import { storableText } from "../storable-text.ts";
import { found, id, subject, ticketPriority, ticketStatus } from "./helpdesk/fields.ts";
import { helpdeskOf } from "./helpdesk/service.ts";

const ticketUpdate: Builtin = (host) =>
  tool({
    name: "ticket_update",
    description: "Change a ticket's status, priority, assignee or subject. Gives the ticket.",
    input: z.strictObject({
      ticket_id: id,
      status: ticketStatus.optional(),
      priority: ticketPriority.optional(),
      assignee: storableText(100).trim().min(1).nullish().describe("Null for nobody."),
      subject: subject.optional(),
    }),
    write: true,
    async preview({ ticket_id, ...changes }, ctx) {
      const ticket = await (await helpdeskOf(host, ctx)).getTicket(ticket_id);
      const { body: _body, comments: _comments, ...before } = found(ticket, `ticket ${ticket_id}`);
      return { before, after: { ...before, ...changes } };
    },
    async run({ ticket_id, ...changes }, ctx) {
      if (Object.values(changes).every((value) => value === undefined)) {
        throw new ToolError("INVALID_INPUT", "Give `status`, `priority`, `assignee` or `subject`.");
      }
      const helpdesk = await helpdeskOf(host, ctx);
      return { ticket: found(await helpdesk.updateTicket(ticket_id, changes), `ticket ${ticket_id}`) };
    },
  });

export default ticketUpdate;
