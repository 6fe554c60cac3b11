import type { SourceAccounts } from "../../credentials/accounts/types.ts";
import type { EgressScope } from "../../isolation/egress/egress.ts";
import { version } from "../../package.ts";
import { withCredential } from "./credentials.ts";

const timeoutMs = 15_000;

/** Sends a GET as the person, and says how the API answered. Rejects unless it succeeded. */
export async function probe(
  url: URL,
  accounts: SourceAccounts,
  personId: string,
  scopeUntil: (signal: AbortSignal) => EgressScope,
): Promise<string> {
  const { fetch } = scopeUntil(AbortSignal.timeout(timeoutMs));
  const response = await accounts.send(personId, (account) => {
    const { headers, search } = withCredential(
      { headers: { "user-agent": `toolkeep/${version}` }, query: [] },
      account,
    );
    return fetch(url.href + (search && `?${search}`), { headers, redirect: "manual" });
  });
  await response.body?.cancel();
  const answer = `${url.host} answered GET ${url.pathname} with HTTP ${response.status}.`;
  if (response.ok) return answer;
  throw new Error(answer);
}
