import { messageOf } from "../../../lib/errors.ts";
import type { Scrubber, Secrets } from "../../../lib/secrets.ts";
import { previewSeconds } from "../../../model/preview.ts";
import type { PreviewCall } from "../../../pipeline/preview.ts";
import { maskValue } from "../../../policy/masks/masks.ts";
import { sealJson } from "../../../store/sealed.ts";
import type { Store } from "../../../store/store.ts";
import { approvalsTopic } from "../../../store/tables/approvals.ts";
import type { Approval } from "../approval.ts";
import { bounded, contentOf, mapParts, type PreviewContent, redacted } from "./sanitize.ts";
import { digestOf, type StoredPreview } from "./stored.ts";

const maxErrorLength = 1000;

/** Takes the preview of a pending request and stores it. A preview that fails is stored with its reason. Never rejects. */
export async function takePreview(
  { store, secrets }: { store: Store; secrets: Secrets },
  { id, call: asked, decision, revision }: Approval,
  call: PreviewCall,
): Promise<void> {
  const args = decision.args ?? asked.args;
  const takenAt = new Date().toISOString();
  try {
    const content = await contentFrom(call, secrets);
    if (!content) return;
    const hidden = redacted(content, args, asked.redact);
    const stored: StoredPreview = {
      takenAt,
      argsDigest: digestOf(args),
      content,
      redacted: JSON.stringify(hidden) === JSON.stringify(content) ? undefined : hidden,
    };
    await store.db
      .updateTable("approvals")
      .set({ preview: sealJson(store.cipher, id, "preview", stored), updated_at: Date.now() })
      .where("id", "=", id)
      // Once a call is approved it may have run, and the preview may have read its effect.
      .where("status", "=", "pending")
      .where(({ fn, lit }) => fn.coalesce("revision", lit(0)), "=", revision)
      .execute();
    await store.changes.publish(approvalsTopic, [id]);
  } catch (err) {
    call.ctx.log.warn({ err }, `The preview of ${id} could not be stored.`);
  }
}

async function contentFrom(call: PreviewCall, secrets: Secrets): Promise<PreviewContent | undefined> {
  const scrubber = (): Scrubber => secrets.of(call.invocation.caller.personId);
  try {
    const given = await call.take(previewSeconds);
    if (given instanceof Error) throw given;
    return given === undefined
      ? undefined
      : bounded(mapParts(contentOf(given, scrubber()), (part) => masked(part, call)));
  } catch (thrown) {
    const reason = masked(scrubber().scrub(messageOf(call.egress.refusal ?? thrown)), call);
    return { kind: "value", error: reason.slice(0, maxErrorLength).toWellFormed() };
  }
}

/** Any approver may read a preview, so no role is exempt from the masks of its tool, or of those that it called. */
function masked<Value>(value: Value, { invocation, called }: PreviewCall): Value {
  return [invocation.tool, ...called].reduce((partly, tool) => maskValue(tool, undefined, partly), value);
}
