import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { useStatus } from "../api/queries.ts";
import { AccountPage } from "../pages/account/account.tsx";
import { GrantsPage } from "../pages/approvals/grants.tsx";
import { HistoryPage } from "../pages/approvals/history.tsx";
import { QueuePage } from "../pages/approvals/queue.tsx";
import { RequestPage } from "../pages/approvals/request.tsx";
import { CallPage } from "../pages/calls/call.tsx";
import { CallsPage } from "../pages/calls/calls.tsx";
import { RunPage } from "../pages/calls/run.tsx";
import { ConnectionsPage } from "../pages/connections/connections.tsx";
import { EventsPage } from "../pages/events/events.tsx";
import { OverviewPage } from "../pages/overview/overview.tsx";
import { PeoplePage } from "../pages/people/people.tsx";
import { DestinationsPage } from "../pages/policy/destinations.tsx";
import { PolicyPage } from "../pages/policy/policy.tsx";
import { ServersPage } from "../pages/servers/servers.tsx";
import { TokensPage } from "../pages/tokens/tokens.tsx";
import { OverridesPage } from "../pages/tools/overrides.tsx";
import { ToolPage } from "../pages/tools/tool.tsx";
import { ToolsPage } from "../pages/tools/tools.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { homeOf, missingAbilities } from "./sections.ts";

/** A new first step of a path must also be in `pagePaths`, in src/server/admin/pages.ts. */
export function Routes(): ReactNode {
  const { can } = useStatus();
  const [location] = useLocation();
  const missing = missingAbilities(location.split("/")[1] ?? "", can);
  if (missing) {
    return (
      <Page title="Not allowed">
        <Empty title="You may not use this page" Icon={Lock}>
          It needs a role that can {missing.join(" or ")}. <Link href="/account">See your roles</Link>
        </Empty>
      </Page>
    );
  }
  return (
    <Switch>
      <Route path="/">
        <Redirect to={homeOf(can)} replace />
      </Route>
      <Route path="/approvals" component={QueuePage} />
      <Route path="/approvals/history" component={HistoryPage} />
      <Route path="/approvals/grants" component={GrantsPage} />
      <Route path="/approvals/:id">{({ id }) => <RequestPage key={id} id={id} />}</Route>
      <Route path="/overview" component={OverviewPage} />
      <Route path="/tools" component={ToolsPage} />
      <Route path="/tools/:name">{({ name }) => <ToolPage key={name} name={decoded(name)} />}</Route>
      <Route path="/overrides" component={OverridesPage} />
      <Route path="/policy" component={PolicyPage} />
      <Route path="/destinations" component={DestinationsPage} />
      <Route path="/connections" component={ConnectionsPage} />
      <Route path="/servers" component={ServersPage} />
      <Route path="/people" component={PeoplePage} />
      <Route path="/tokens" component={TokensPage} />
      <Route path="/calls" component={CallsPage} />
      <Route path="/calls/:id">{({ id }) => <CallPage key={id} id={id} />}</Route>
      <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
      <Route path="/events" component={EventsPage} />
      <Route path="/account" component={AccountPage} />
      <Route>
        <Page title="Not found">
          <Empty title="There is no page at this address">
            <Link href="/">Go to the start page</Link>
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}

/** The router has decoded all but the characters that have a meaning in a URL. */
function decoded(step: string): string {
  return step.replace(/%[2-4][\da-f]/gi, decodeURIComponent);
}
