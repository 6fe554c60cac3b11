import type { ReactNode } from "react";
import { Link } from "wouter";
import { path } from "../../api/client.ts";
import { useMayOpen } from "../../api/rights.ts";
import type { ApprovalRecord } from "../../api/types.ts";
import { Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";

/** The receivers that this caller has not used before, and where it got each from. */
export function NewDestinations({ request }: { request: ApprovalRecord }): ReactNode {
  const mayOpenCalls = useMayOpen("audit", request.person_id);
  return (
    request.destinations.length > 0 && (
      <Notice tone="warn">
        <ul className="stack tight">
          {request.destinations.map(({ path: argument, value, first_seen: seen }) => (
            <li key={`${argument} ${value}`}>
              <strong>
                New destination: <Name>{value}</Name>
              </strong>{" "}
              in the argument <Name>{argument}</Name>,{" "}
              {seen ? (
                <>
                  first seen in the text of{" "}
                  {mayOpenCalls ? (
                    <Link href={path`/calls/${seen.call_id}`}>
                      <Name>{seen.tool}</Name>
                    </Link>
                  ) : (
                    <Name>{seen.tool}</Name>
                  )}
                  , <Time withSeconds>{seen.at}</Time>
                </>
              ) : (
                "not seen in any recent result"
              )}
            </li>
          ))}
        </ul>
      </Notice>
    )
  );
}
