import type { Settings } from "../../config/settings.ts";
import type { Log } from "../../lib/log.ts";
import type { ApprovalQueue } from "../approvals/queue.ts";
import type { History } from "./history.ts";
import type { KnownDestinations } from "./known.ts";
import type { RecentCalls } from "./recent.ts";

export interface DestinationParts {
  readonly known: KnownDestinations;
  readonly history: History;
  readonly recent: RecentCalls;
  readonly approvals: Pick<ApprovalQueue, "get">;
  readonly settings: () => Settings;
  readonly log: Log;
}
