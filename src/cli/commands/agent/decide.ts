import { previewText } from "../../../features/approvals/preview/text.ts";
import type { ApprovalRecord } from "../../../features/approvals/record.ts";
import type { ApprovalService } from "../../../features/approvals/service.ts";
import { isToolError } from "../../../model/errors.ts";
import { fields } from "../../output.ts";
import { accountName } from "../approvals/decider.ts";
import type { Terminal } from "./terminal.ts";

/** Shows a request with its exact arguments, and has the person decide it. Only an explicit yes approves. */
export async function decide(id: string, approvals: ApprovalService, terminal: Terminal): Promise<void> {
  const request = await approvals.get(id);
  const { kind, tool, description, risk, warning, progress, revision, preview } = request;
  const args = request.edited_arguments ?? request.arguments;
  if (!request.can_decide) return remarkOnWait(request, terminal);
  const heading = kind === "question" ? "The agent has a question." : "The agent needs your approval.";
  terminal.remark(
    `${heading}\n${fields(kind === "question" ? { arguments: args } : { tool, description, risk, arguments: args, progress, warning })}`,
  );
  if (preview) terminal.remark(previewText(preview));
  const reply = await terminal.ask(kind === "question" ? "Your answer (none to decline): " : "Approve? [y/N] ");
  if (reply === undefined) return;
  const isYes = kind === "question" ? reply !== "" : /^y(es)?$/i.test(reply);
  const reason = isYes || kind === "question" ? "" : await terminal.ask("Why not? The agent is told: ");
  const by = accountName();
  try {
    const decided = isYes
      ? await approvals.approve(id, { by, revision, answer: kind === "question" ? reply : undefined })
      : await approvals.reject(id, { by, reason: reason || "No reason was given." });
    remarkOnWait(decided, terminal);
  } catch (error) {
    // It was decided or edited elsewhere meanwhile, or its rules changed, and the run goes on with that.
    if (!isToolError(error) || !["ALREADY_EXISTS", "FORBIDDEN"].includes(error.code)) throw error;
    terminal.remark(error.message);
  }
}

function remarkOnWait({ id, why_not: whyNot }: ApprovalRecord, terminal: Terminal): void {
  if (whyNot) terminal.remark(`The agent waits for others to decide ${id}. ${whyNot}`);
}
