import type { ApprovalRecord } from "../../../src/features/approvals/record.ts";
import type { CallRecord } from "../../../src/features/audit/calls.ts";
import type { OutcomeRecord } from "../../../src/model/outcome-record.ts";
import type { Descriptions } from "../../../src/model/schema/descriptions.ts";
import type { JsonSchema } from "../../../src/model/schema/types.ts";
import type { ChangeRow, ServerRow } from "../../../src/ops/mcp-servers.ts";

export type { GrantRecord } from "../../../src/features/approvals/grants/record.ts";
export type { QueueSummary } from "../../../src/features/approvals/listing.ts";
export type { CallPage } from "../../../src/features/audit/calls.ts";
export type { EventPage, EventRecord } from "../../../src/features/audit/events.ts";
export type { Connection, StoredConnection } from "../../../src/features/connections/service.ts";
export type { DestinationRecord } from "../../../src/features/destinations/known.ts";
export type { ConnectedClient } from "../../../src/features/oauth-server/my-clients.ts";
export type { SignInMethods } from "../../../src/features/sign-in/routes.ts";
export type { TokenRecord } from "../../../src/identity/tokens.ts";
export type { ServerEntry, ServerReport } from "../../../src/ops/mcp-servers.ts";
export type { Verdict } from "../../../src/ops/policy/check.ts";
export type { ServerPatch } from "../../../src/ops/server-edit/change.ts";
export type { ShownServer } from "../../../src/ops/server-edit/edit.ts";
export type { ToolDetails, ToolRecord } from "../../../src/registry/records.ts";
// The server's own types, so that a change to an answer fails the type check here.
export type { OverrideKeys, OverrideRecord } from "../../../src/server/admin/routes/overrides.ts";
export type { Overview } from "../../../src/server/admin/routes/overview.ts";
export type { PersonRecord } from "../../../src/server/admin/routes/people.ts";
export type { PolicyRecord, ReplayRecord } from "../../../src/server/admin/routes/policy.ts";
export type { RoleRecord } from "../../../src/server/admin/routes/roles.ts";
export type { Status } from "../../../src/server/admin/routes/status.ts";
export type { CreatedToken, TokenView } from "../../../src/server/admin/routes/tokens.ts";
export type { ToolRow } from "../../../src/server/admin/routes/tools.ts";
export type { ApprovalRecord, CallRecord, ChangeRow, JsonSchema, OutcomeRecord };

export type ApprovalDetails = ApprovalRecord & { schema: JsonSchema; outcome: OutcomeRecord | null };
export type CallDetails = CallRecord & { nested: CallRecord[]; descriptions: Descriptions };
export type Server = ServerRow & { changes: ChangeRow[] };
