import type { Button, KnownBlock } from "@slack/web-api";
import { escapeInvisible } from "../../../../lib/invisible.ts";
import { redactedMarker } from "../../../../lib/secrets.ts";
import { isRedacted, redact } from "../../../../model/redact.ts";
import type { ApprovalRecord } from "../../record.ts";
import { headingOf, type SlackMessage, summaryOf } from "./notice.ts";
import { fitsSection, linkSection, plainSection, plainText } from "./text.ts";

export const actionIds = ["approve", "answer", "reject", "preview"] as const;
export type ActionId = (typeof actionIds)[number];

/** Long texts are shortened to each of these in turn, so that padding in one argument does not push out the others. */
const textLengths = [1000, 200, 40];

/**
 * A request as it stands, with buttons while it is pending. More people than its approvers read the channel, so
 * whatever `redactPaths` hides stays out.
 */
export function requestMessage(record: ApprovalRecord, redactPaths: readonly string[], url: string): SlackMessage {
  const isPending = record.status === "pending";
  const args = redact(record.edited_arguments ?? record.arguments, redactPaths);
  const hasRedacted = JSON.stringify(args).includes(redactedMarker);
  const shown = argumentsText(args);
  const notes = [
    record.edited_arguments !== null && "An approver edited the arguments. These are the new ones.",
    shown.isCut &&
      `The arguments are too long for Slack, and were cut. Open the request to read them all${isPending ? " and approve it" : ""}.`,
    hasRedacted && isPending && "Some arguments are redacted here. Open the request to read them.",
    // The refusal of an edit may quote an argument.
    record.warning && (redactPaths.length > 0 || hasRedacted ? "It has a warning. Open the request." : record.warning),
  ];
  const blocks = [
    ...lines(destinationLines(record, redactPaths)),
    ...lines([headingOf(record)]),
    { ...plainSection(shown.text), expand: true },
    ...lines(notes),
    ...lines(gateLines(record)),
    ...lines([statusOf(record)]),
    linkSection(url, `Open ${record.id}`),
    ...(isPending ? [buttonsOf(record, shown.isCut)] : []),
  ];
  return { text: isPending ? summaryOf(record) : `The request to run ${record.tool} is ${record.status}.`, blocks };
}

/** A section with one of these on each line. No text can add a line of its own. */
function lines(texts: readonly (string | false | null)[]): KnownBlock[] {
  const present = texts.flatMap((text) => (text ? escapeInvisible(text) : []));
  return present.length > 0 ? [plainSection(present.join("\n"))] : [];
}

function destinationLines({ destinations }: ApprovalRecord, redactPaths: readonly string[]): string[] {
  return destinations.map(({ path, value, first_seen: seen }) => {
    const shown = isRedacted(path, redactPaths) ? redactedMarker : JSON.stringify(value);
    return `New destination: ${shown}, in ${path}.${seen ? ` It first appeared in a result of ${seen.tool}.` : ""}`;
  });
}

function argumentsText(args: unknown): { text: string; isCut: boolean } {
  let text = JSON.stringify(args, null, 2);
  const isCut = !fitsSection(text);
  for (const length of textLengths) {
    if (fitsSection(text)) break;
    const shorten = (_key: string, value: unknown): unknown =>
      typeof value === "string" && value.length > length
        ? `${value.slice(0, length)}… (${value.length} characters)`
        : value;
    text = JSON.stringify(args, shorten, 2);
  }
  return { text, isCut };
}

function gateLines({ kind, gates }: ApprovalRecord): string[] {
  if (kind === "question") return [];
  return gates.map(({ rule, message, approvers, quorum, approved_by: names }) => {
    const progress = `${Math.min(names.length, quorum)} of ${quorum} from ${approvers?.join(" or ") ?? "any approver"}`;
    return `Rule ${rule}: ${progress}${names.length > 0 ? ` (${names.join(", ")})` : ""}.${message ? ` ${message}` : ""}`;
  });
}

function statusOf({ status, kind, decided_by: by, reason, code }: ApprovalRecord): string | null {
  switch (status) {
    case "pending":
      return null;
    case "approved":
    case "running":
      return `Approved by ${by}. It has not finished yet.`;
    case "done":
      if (kind === "question") return `Answered by ${by}.`;
      return `Approved by ${by}. ${code ? `It failed with ${code}.` : "It ran."}`;
    case "interrupted":
      return `Approved by ${by}. Its server stopped while it ran, so check whether it took effect.`;
    case "rejected":
      return `Rejected by ${by}: ${reason}`;
    case "cancelled":
      return `Cancelled, so it did not run. ${reason ?? ""}`.trim();
    case "expired":
      return "Expired, so it did not run.";
  }
}

/**
 * Each names the revision that this message shows, so a click on it cannot approve arguments that were edited since.
 * Arguments that were cut can only be refused here, since the caller chooses what falls past the cut.
 */
function buttonsOf({ id, revision, kind, preview }: ApprovalRecord, isCut: boolean): KnownBlock {
  const button = (action: ActionId, label: string, style?: Button["style"]): Button => ({
    type: "button",
    action_id: action,
    text: plainText(label),
    value: `${id} ${revision}`,
    style,
  });
  const [accept, refuse] =
    kind === "question"
      ? [button("answer", "Answer", "primary"), button("reject", "Decline")]
      : [button("approve", "Approve", "primary"), button("reject", "Reject", "danger")];
  const elements = isCut ? [refuse] : [accept, refuse];
  return { type: "actions", elements: preview ? [...elements, button("preview", "Show the preview")] : elements };
}
