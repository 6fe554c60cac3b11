import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { request } from "../api/client.ts";
import { queryClient, refresh, StatusContext } from "../api/queries.ts";
import type { Status } from "../api/types.ts";
import { setDraftOwner } from "../ui/drafts.ts";
import { forgetPlaces } from "../ui/place.ts";
import { Loading, Trouble } from "../ui/states.tsx";
import { Frame } from "./frame.tsx";
import { Routes } from "./routes.tsx";
import { SignIn, useSignInLink } from "./sign-in.tsx";

/** The sign-in form takes the place of whatever page was asked for, so signing in leads to that page. */
export function App(): ReactNode {
  const link = useSignInLink();
  const status = useQuery({
    queryKey: ["status"],
    queryFn: readStatus,
    enabled: !link.isPending,
    // In a hidden tab too, whose title counts the requests that wait.
    refetchInterval: 10_000,
    refetchIntervalInBackground: true,
  });
  if (status.data === null && !link.isPending) return <SignIn linkError={link.error} />;
  if (!status.data || link.isPending) {
    return (
      <main className="alone">
        {status.error ? <Trouble error={status.error} retry={status.refetch} /> : <Loading />}
      </main>
    );
  }
  return (
    <StatusContext value={status.data}>
      <Frame isOffline={status.isError}>
        <Routes key={viewOf(status.data)} />
      </Frame>
    </StatusContext>
  );
}

/** Null when signed out, so that the form stays put while this is read again. Drops what was read with other rights. */
async function readStatus(): Promise<Status | null> {
  const status = await request<Status>("GET", "status").catch((error) =>
    error.status === 401 ? null : Promise.reject(error),
  );
  if (status) setDraftOwner(JSON.stringify([status.operator, status.person?.id]));
  const before = queryClient.getQueryData<Status | null>(["status"]);
  if (before && (!status || viewOf(status) !== viewOf(before))) {
    forgetPlaces();
    queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "status" });
  } else if (before && String(before.roles) !== String(status?.roles)) void refresh("tools");
  return status;
}

/** Changes whenever the pages would show other records. */
function viewOf({ operator, person, can }: Status): string {
  return JSON.stringify([operator, person?.id, can]);
}
