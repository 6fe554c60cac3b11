export type { GrantRecord } from "./features/approvals/grants/record.ts";
export type { ApprovalFilter } from "./features/approvals/listing.ts";
export type { ApprovalRecord } from "./features/approvals/record.ts";
export type { ApproveOptions } from "./features/approvals/service.ts";
export type { CallFilter, CallRecord } from "./features/audit/calls.ts";
export { type CallOptions, createGateway, type Gateway } from "./gateway/gateway.ts";
export type { GatewayOptions } from "./gateway/options.ts";
export type { Authenticate } from "./identity/authenticator.ts";
export type { NewToken, TokenRecord } from "./identity/tokens.ts";
export type { AgentContext, AgentFunction } from "./model/agent.ts";
export { type Content, type ContentBlock, content } from "./model/content.ts";
export type { Services, ToolContext } from "./model/context.ts";
export { mcpTool } from "./model/decorator.ts";
export { type Permission, type ToolDefinition, type ToolOptions, tool } from "./model/definition.ts";
export { type ErrorCode, errorCodes, type Failure, ToolError } from "./model/errors.ts";
export { failure, type Outcome, success, unwrap } from "./model/outcome.ts";
export type { Preview, PreviewResult } from "./model/preview.ts";
export { type CallerInput, isAuthenticated, type Principal as Caller, type Tier } from "./model/principal.ts";
export { type PromptDefinition, type PromptMessage, prompt } from "./model/prompt.ts";
export { type ResourceDefinition, resource } from "./model/resource.ts";
export { type ServiceDefinition, service } from "./model/service.ts";
export type { MapError } from "./pipeline/exceptions.ts";
export type { Call, Middleware as Stage } from "./pipeline/stages/middleware.ts";
export type { Listening, ListenOptions } from "./server/http.ts";
export type {
  Customer,
  Helpdesk,
  HelpdeskRecords,
  Order,
  OrderSummary,
  Payout,
  SqlHelpdesk,
  Ticket,
  TicketComment,
  TicketSummary,
} from "./sources/builtins/support/helpdesk/helpdesk.ts";
export { openSqlHelpdesk } from "./sources/builtins/support/helpdesk/open.ts";
