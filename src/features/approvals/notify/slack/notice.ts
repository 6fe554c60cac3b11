import type { KnownBlock } from "@slack/web-api";
import { publicCommandLine } from "../../../../lib/command-line.ts";
import { escapeInvisible } from "../../../../lib/invisible.ts";
import type { HeldToolsNotice } from "../../../../model/notice.ts";
import type { ApprovalNotice, Notice } from "../message.ts";
import { linkSection, plainSection } from "./text.ts";

export interface SlackMessage {
  /** What a phone's notification shows. Slack reads it as markup, so it holds nothing that a caller wrote. */
  text: string;
  blocks: KnownBlock[];
}

/** Keeps Slack from reading markup in a message's `text`, and from fetching its link. */
export const asWritten = { mrkdwn: false, unfurl_links: false } as const;

interface Wording {
  summary: string;
  heading: string;
  details: string;
  link: string;
}

/** A notice as a message with no buttons. */
export function noticeMessage({ type, data }: Notice): SlackMessage {
  const { summary, heading, details, link } = type === "tools.held" ? heldToolsWording(data) : approvalWording(data);
  return {
    text: summary,
    blocks: [plainSection(escapeInvisible(heading)), plainSection(details), linkSection(data.url, link)],
  };
}

export function headingOf(request: Pick<ApprovalNotice, "kind" | "tool" | "risk" | "caller" | "person">): string {
  const { kind, tool, risk, caller, person } = request;
  const who = person && person !== caller ? `${caller}, for ${person},` : caller;
  return kind === "question" ? `${who} has a question` : `${who} asks to run ${tool} (${risk} risk)`;
}

export function summaryOf({ kind, tool }: Pick<ApprovalNotice, "kind" | "tool">): string {
  return kind === "question" ? "A question needs an answer." : `A call to ${tool} needs approval.`;
}

function approvalWording(notice: ApprovalNotice): Wording {
  return {
    summary: summaryOf(notice),
    heading: `${headingOf(notice)}${notice.reopened_at ? ". It was approved but has not run, and needs approval again." : ""}`,
    details: JSON.stringify(notice.arguments, null, 2),
    link: "Open the request",
  };
}

function heldToolsWording({ server, count, tools }: HeldToolsNotice): Wording {
  const summary = `The MCP server ${server} has ${count} changed or new ${count === 1 ? "tool" : "tools"}, held back until accepted.`;
  return {
    summary,
    heading: `${summary} Accept in the dashboard, or run: ${publicCommandLine(`mcp accept ${server}`)}`,
    details: tools.map(({ tool, change, difference }) => `${tool} (${change})\n${difference}`).join("\n"),
    link: "Review the changes",
  };
}
