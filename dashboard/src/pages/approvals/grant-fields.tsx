import type { ReactNode } from "react";
import type { ApprovalRecord } from "../../api/types.ts";
import { Field, type FieldReader, Select } from "../../ui/form.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { useTextDraft } from "./drafts.ts";

export interface GrantTerms {
  for_s: number;
  uses?: number;
  when?: string;
}

const lengths = [
  ["900", "15 minutes"],
  ["3600", "An hour"],
  ["28800", "8 hours"],
  ["86400", "A day"],
  ["604800", "7 days"],
] as const;

export function GrantFields({ request }: { request: ApprovalRecord }): ReactNode {
  const length = useTextDraft(`${request.id} grant length`, []);
  const uses = useTextDraft(`${request.id} grant uses`, []);
  const when = useTextDraft(`${request.id} grant condition`, [request]);
  return (
    <>
      <p>
        Approves this request, and lets further calls by <Text>{request.caller}</Text> to <Name>{request.tool}</Name>{" "}
        pass the same rules without asking.
        {request.gates.some(({ quorum }) => quorum > 1) &&
          " It is left only if a whole quorum asks for one, and has the narrowest of their terms."}
      </p>
      <div className="fields">
        <Field label="For how long" path="grant.for_s">
          <Select name="for_s" options={lengths} {...length} value={length.value || "3600"} />
        </Field>
        <Field label="How many uses" path="grant.uses" hint="Empty for any number.">
          <input name="uses" type="number" min={1} step={1} {...uses} />
        </Field>
      </div>
      <Field label="Condition" path="grant.when" hint="Optional. Only calls that meet it pass, such as args.id == 7.">
        <input name="when" className="name" autoComplete="off" spellCheck={false} {...when} />
      </Field>
    </>
  );
}

export function grantTermsOf(field: FieldReader): GrantTerms {
  return {
    for_s: Number(field("for_s")),
    uses: field("uses") ? Number(field("uses")) : undefined,
    when: field("when").trim() || undefined,
  };
}
