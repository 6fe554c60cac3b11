import type { ApprovalRecord } from "../../../features/approvals/record.ts";
import { escapeInvisible } from "../../../lib/invisible.ts";
import { describeSighting } from "../../../model/destination.ts";

/** A line for each destination of a request that its caller was not known to use. */
export function newDestinationLines({ destinations }: Pick<ApprovalRecord, "destinations">): string[] {
  return destinations.map(({ path, value, first_seen }) =>
    escapeInvisible(`New destination: ${value} (${path}), ${describeSighting(first_seen, Date.now())}.`),
  );
}
