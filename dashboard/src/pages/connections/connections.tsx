import { Link2 } from "lucide-react";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { useRead, useStatus } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { Connection } from "../../api/types.ts";
import { Page } from "../../ui/page.tsx";
import { Empty, Loaded, Notice } from "../../ui/states.tsx";
import { Name } from "../../ui/text.tsx";
import { ConnectionCard } from "./card.tsx";
import { EveryonesConnections } from "./everyone.tsx";

export function ConnectionsPage(): ReactNode {
  const { person } = useStatus();
  const can = useCan();
  return (
    <Page
      title="Connections"
      lead="Your agents act at these systems with your own account. Nobody can read back what you connect."
    >
      {person ? (
        <OwnConnections />
      ) : (
        <Notice tone="info">Accounts belong to people, and the token that you signed in with has no owner.</Notice>
      )}
      {can.manage && <EveryonesConnections />}
    </Page>
  );
}

function OwnConnections(): ReactNode {
  const query = useRead<Connection[]>("me/connections", { everySeconds: 30 });
  const [parameters] = useSearchParams();
  const justConnected = query.data?.find(
    ({ source, state }) => source === parameters.get("connected") && state === "connected",
  );
  return (
    <Loaded query={query}>
      {(connections) => (
        <>
          {justConnected && (
            <Notice tone="info">
              <Name>{justConnected.source}</Name> is connected. Your agent can try again now.
            </Notice>
          )}
          {connections.map((connection) => (
            // A test's result is of one account, so connecting again clears it.
            <ConnectionCard key={`${connection.source} ${connection.connected_at}`} connection={connection} />
          ))}
          {connections.length === 0 && (
            <Empty title="There is nothing to connect" Icon={Link2}>
              No system of this gateway uses people's own accounts.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
