import { agentFeature } from "../features/agent/agent.ts";
import { approvalsFeature } from "../features/approvals/approvals.ts";
import { slackFeature } from "../features/approvals/notify/slack/feature.ts";
import { retakePreviewsFeature } from "../features/approvals/preview/retake.ts";
import { auditFeature } from "../features/audit/audit.ts";
import { catalogueFeature } from "../features/catalogue/catalogue.ts";
import { clientDocumentsFeature } from "../features/client-documents/client-documents.ts";
import { connectionsFeature } from "../features/connections/connections.ts";
import { destinationsFeature } from "../features/destinations/destinations.ts";
import type { StartFeature } from "../features/feature.ts";
import { oauthServerFeature } from "../features/oauth-server/oauth-server.ts";
import { revocationFeature } from "../features/revocation/revocation.ts";
import { signInFeature } from "../features/sign-in/sign-in.ts";
import { skillsFeature } from "../features/skills/skills.ts";
import { telemetryFeature } from "../features/telemetry/telemetry.ts";

/** They start in this order and close in the reverse. Where two have a stage in one slot, the earlier is the outer. */
export const features: readonly StartFeature[] = [
  telemetryFeature,
  auditFeature,
  catalogueFeature,
  connectionsFeature,
  approvalsFeature,
  destinationsFeature,
  retakePreviewsFeature,
  slackFeature,
  skillsFeature,
  agentFeature,
  revocationFeature,
  clientDocumentsFeature,
  signInFeature,
  oauthServerFeature,
];
