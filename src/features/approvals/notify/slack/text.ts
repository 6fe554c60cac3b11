import type { PlainTextElement, SectionBlock } from "@slack/web-api";
import { escapeInvisibleLines } from "../../../../lib/invisible.ts";

/** Slack refuses a text object of more than 3,000 characters. */
const maxTextLength = 2900;

/** Text that can neither mention anyone nor pass for a link or for markup. */
export function plainText(text: string): PlainTextElement {
  return { type: "plain_text", text, emoji: false };
}

/** Whatever a caller, a server or an approver wrote goes in one of these. Too long a text is cut, and says so. */
export function plainSection(text: string): SectionBlock {
  const escaped = escapeText(text);
  const cut = `${escaped.slice(0, maxTextLength).replace(/&\w*$/, "").toWellFormed()}… (cut: the link shows all)`;
  return { type: "section", text: plainText(escaped.length > maxTextLength ? cut : escaped) };
}

export function fitsSection(text: string): boolean {
  return text.length <= maxTextLength && escapeText(text).length <= maxTextLength;
}

export function linkSection(url: string, label: string): SectionBlock {
  return { type: "section", text: { type: "mrkdwn", text: `<${escapeText(url)}|${label}>`, verbatim: true } };
}

function escapeText(text: string): string {
  return escapeInvisibleLines(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
