import type { ReactNode } from "react";
import { useRead } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { PolicyRecord } from "../../api/types.ts";
import { useDraft } from "../../ui/drafts.ts";
import { Page } from "../../ui/page.tsx";
import { Loaded, Notice } from "../../ui/states.tsx";
import { Text } from "../../ui/text.tsx";
import { ReplayPanel } from "./replay.tsx";
import { type RulesDraft, RulesPanel } from "./rules.tsx";
import { TrialPanel } from "./trial.tsx";

export const policyTabs: Record<string, string> = { "/policy": "Rules", "/destinations": "Known destinations" };

export function PolicyPage(): ReactNode {
  const query = useRead<PolicyRecord>("policy", { everySeconds: 10 });
  const can = useCan();
  const [draft, setDraft] = useDraft<RulesDraft>("policy", (typed) => typed);
  return (
    <Page
      title="Policy"
      lead="Rules only tighten, in any order: one denial wins, and every approval that applies must be given."
      tabs={policyTabs}
    >
      <Loaded query={query}>
        {(policy) => (
          <>
            {policy.problem && (
              <Notice tone="bad">
                The config has a problem. The rules below are the ones in force. <Text>{policy.problem}</Text>
              </Notice>
            )}
            <RulesPanel policy={policy} draft={draft} onDraft={setDraft} />
            <TrialPanel draft={draft?.yaml} rules={draft?.yaml ?? policy.yaml} />
            {can.audit && <ReplayPanel draft={draft?.yaml} rules={draft?.yaml ?? policy.yaml} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
