import { KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useStatus } from "../../api/queries.ts";
import { Command } from "../../ui/command.tsx";
import { Copyable } from "../../ui/copy.tsx";
import { Panel } from "../../ui/page.tsx";

/** True until the first call arrives, for an operator who would see that call and can follow the guide. */
export function useIsNewGateway(): boolean {
  const { has_calls: hasCalls, can } = useStatus();
  return !hasCalls && can.includes("audit") && can.includes("manage");
}

export function Welcome(): ReactNode {
  const { mcp_url: url } = useStatus();
  return (
    <Panel title="Connect your first client">
      <p className="muted">No call has passed through this gateway yet. This guide goes away when one does.</p>
      <ol className="steps">
        <li>
          <h3>Make a token for the client</h3>
          <p className="muted">Its tier and allow-list decide which tools the client sees.</p>
          <Link href="/tokens?new=1" className="button primary">
            <KeyRound /> Create a token
          </Link>
        </li>
        <li>
          <h3>Paste the config that comes with it</h3>
          <p className="muted">Any other MCP client needs this address, and the token as a bearer.</p>
          <Copyable label="the MCP address">{url}</Copyable>
          <p className="muted">
            A client that starts its own servers needs no token: <Command>connect claude-desktop</Command> prints its
            config.
          </p>
        </li>
        <li>
          <h3>Ask it to use a tool</h3>
          <p className="muted">
            Every call shows under Calls, and a gated one waits under Approvals for your yes. You can also{" "}
            <Link href="/tools">try a tool from here</Link>.
          </p>
        </li>
      </ol>
    </Panel>
  );
}
