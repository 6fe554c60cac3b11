import { isJsonObject, type JsonObject } from "../../../../src/lib/json.ts";
import type { ApprovalRecord } from "../../api/types.ts";
import { storableText } from "../../ui/arguments/draft.ts";
import { useDraft } from "../../ui/drafts.ts";

interface BoundText {
  value: string;
  onChange(event: { target: { value: string } }): void;
}

/** The arguments that an approval would run. */
export function argumentsOf(request: ApprovalRecord): JsonObject {
  const args = request.edited_arguments ?? request.arguments;
  return isJsonObject(args) ? args : {};
}

/** The props of a field whose text is a draft. Its stored copy lacks the redacted values of these requests. */
export function useTextDraft(key: string, requests: readonly ApprovalRecord[]): BoundText {
  const [value = "", set] = useDraft(key, (text: string) =>
    requests.reduce(
      (clean, { arguments: sent, edited_arguments: edited, redact }) =>
        storableText(storableText(clean, sent, redact), edited, redact),
      text,
    ),
  );
  return { value, onChange: ({ target }) => set(target.value || undefined) };
}
