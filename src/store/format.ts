import type { Kysely } from "kysely";
import { type AccountTables, createAccountTables } from "./tables/accounts.ts";
import { type ApprovalTables, createApprovalTables } from "./tables/approvals.ts";
import { type AuditTables, createAuditTables } from "./tables/audit.ts";
import { type ChangeTables, createChangeTables } from "./tables/changes.ts";
import { createDestinationTables, type DestinationTables } from "./tables/destinations.ts";
import { createEmbeddingTables, type EmbeddingTables } from "./tables/embeddings.ts";
import { createEventTables, type EventTables } from "./tables/events.ts";
import { createFeedTables, type FeedTables } from "./tables/feed.ts";
import { migrateToFormat2 } from "./tables/format-2.ts";
import { createGrantTables, type GrantTables } from "./tables/grants.ts";
import { helpdeskTablesAt } from "./tables/helpdesk.ts";
import { createNoteTables, type NoteTables } from "./tables/notes.ts";
import { createOAuthTables, type OAuthTables } from "./tables/oauth.ts";
import { createPeopleTables, type PeopleTables } from "./tables/people.ts";
import { createRateTables, type RateTables } from "./tables/rates.ts";
import { createResultTables, type ResultTables } from "./tables/results.ts";
import { createRunTables, type RunTables } from "./tables/runs.ts";
import type { ServerTables } from "./tables/servers.ts";
import { createSessionTables, type SessionTables } from "./tables/sessions.ts";
import { createSignInTables, type SignInTables } from "./tables/sign-ins.ts";
import { createSlackTables, type SlackTables } from "./tables/slack.ts";
import { createTokenTables, type TokenTables } from "./tables/tokens.ts";
import { createUpstreamPeopleTables, type UpstreamPeopleTables } from "./tables/upstream-people.ts";
import { createUpstreamTables, type UpstreamTables } from "./tables/upstreams.ts";

/** Times are milliseconds since 1970, and flags are 0 or 1, on both dialects. */
export interface Tables
  extends AccountTables,
    ApprovalTables,
    AuditTables,
    ChangeTables,
    DestinationTables,
    EmbeddingTables,
    EventTables,
    FeedTables,
    GrantTables,
    UpstreamTables,
    UpstreamPeopleTables,
    NoteTables,
    OAuthTables,
    PeopleTables,
    RateTables,
    ResultTables,
    RunTables,
    ServerTables,
    SessionTables,
    SignInTables,
    SlackTables,
    TokenTables {
  store_format: {
    version: number;
    key_check: string;
    /** Where the store was last opened, and its count of irreversible steps: see `RestoreGuard`. */
    location: string | null;
    generation: number | null;
    /** The key of `cipher.digest`, sealed. Null until `store.key` is first rotated. */
    digest_key: string | null;
    /** The check of the key that an unfinished rotation is changing to. */
    next_key_check: string | null;
  };
}

export type Migration = readonly ((db: Kysely<unknown>) => Promise<void>)[];

/** A store's format is the number of migrations applied. Never change a released one: add another. */
export const migrations: readonly Migration[] = [
  [
    createApprovalTables,
    createAuditTables,
    createChangeTables,
    createUpstreamTables,
    createNoteTables,
    createRateTables,
    createResultTables,
    createRunTables,
    createSessionTables,
    createTokenTables,
    helpdeskTablesAt(1),
  ],
  [
    migrateToFormat2,
    createPeopleTables,
    createSignInTables,
    createEventTables,
    createFeedTables,
    createGrantTables,
    createDestinationTables,
    createOAuthTables,
    createAccountTables,
    createUpstreamPeopleTables,
    createSlackTables,
    createEmbeddingTables,
  ],
];
