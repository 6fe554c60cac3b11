import { CircleCheck, CircleDashed, Ticket } from "lucide-react";
import type { ReactNode } from "react";
import { requester } from "../../../../src/model/decision.ts";
import type { ApprovalRecord } from "../../api/types.ts";
import { counted, lengthOfTime } from "../../ui/format.ts";
import { Name, Text } from "../../ui/text.tsx";

/** The rules that hold a request, how far each is met, and by whom. */
export function Gates({ request: { gates, grants_asked: asked } }: { request: ApprovalRecord }): ReactNode {
  return (
    gates.length > 0 && (
      <ul className="gates small" aria-label="Rules">
        {gates.map(({ rule, approvers, quorum, approved_by: voters, message }) => {
          const who = approvers?.map((role) => (role === requester ? "the requester" : role)).join(" or ");
          return (
            <li key={rule}>
              {voters.length >= quorum ? <CircleCheck className="met" /> : <CircleDashed />}
              <div>
                <Name>{rule}</Name>{" "}
                <span className="muted">
                  · {Math.min(voters.length, quorum)} of {quorum} from {who ?? "anyone who can approve"}
                  {voters.length > 0 && <Text>{`: ${voters.join(", ")}`}</Text>}
                </span>
                {message && (
                  <p>
                    <Text>{message}</Text>
                  </p>
                )}
              </div>
            </li>
          );
        })}
        {asked.map(({ by, for_s, uses, when }) => (
          <li key={by}>
            <Ticket />
            <div className="muted">
              <Text>{by}</Text> asks to leave a grant for {lengthOfTime(for_s)}
              {uses !== null && ` and ${counted(uses, "use")}`}
              {when && (
                <>
                  , when <Name>{when}</Name>
                </>
              )}
            </div>
          </li>
        ))}
      </ul>
    )
  );
}
