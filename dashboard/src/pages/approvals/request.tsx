import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../../api/client.ts";
import { useRead } from "../../api/queries.ts";
import { useMayOpen } from "../../api/rights.ts";
import type { ApprovalDetails } from "../../api/types.ts";
import { exactTime } from "../../ui/format.ts";
import { OutcomeView } from "../../ui/outcome.tsx";
import { Facts, Page, Panel } from "../../ui/page.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Text } from "../../ui/text.tsx";
import { RequestCard } from "./card.tsx";
import { useQueueKeys } from "./keys.tsx";

/** Where a notification's link leads. */
export function RequestPage({ id }: { id: string }): ReactNode {
  const query = useRead<ApprovalDetails>(path`approvals/${id}`, { everySeconds: 10 });
  const mayOpenCalls = useMayOpen("audit", query.data?.person_id ?? null);
  useQueueKeys();
  return (
    <Page title="Approval request" back={{ href: "/approvals", title: "Approvals" }}>
      <Loaded query={query}>
        {(request) => (
          <>
            <RequestCard request={request} />
            <Panel title={request.status === "pending" ? "Details" : "What happened"}>
              <Facts
                of={{
                  Person: request.person && <Text>{request.person}</Text>,
                  "Decided by": request.decided_by && <Text>{request.decided_by}</Text>,
                  Decided: request.decided_at && exactTime(request.decided_at),
                  Reason: request.reason && <Text>{request.reason}</Text>,
                  Answer: request.answer && <Text>{request.answer}</Text>,
                  Asked: mayOpenCalls ? (
                    <Link href={path`/calls/${request.call_id}`}>{exactTime(request.created_at)}</Link>
                  ) : (
                    exactTime(request.created_at)
                  ),
                  "The approved call": mayOpenCalls && request.run_call_id && (
                    <Link href={path`/calls/${request.run_call_id}`}>Open in the audit trail</Link>
                  ),
                  Id: <code>{request.id}</code>,
                }}
              />
              {request.outcome && request.kind === "call" && <OutcomeView outcome={request.outcome} />}
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
