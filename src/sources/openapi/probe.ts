import type { SourceAccounts } from "../../credentials/accounts/types.ts";
import type { EgressScope } from "../../isolation/egress/egress.ts";
import { version } from "../../package.ts";
import { withCredential } from "./credentials.ts";
import type { Operation } from "./document/operations.ts";

const timeoutMs = 15_000;
const whoAmI = /\/(user|me|myself|self|whoami|userinfo|account|profile)\/?$/i;

/**
 * The read with which an account is tested: one that names the caller, else the shortest that takes no path argument.
 * One with a server of its own is left out, since that server may not be given credentials.
 */
export function probeAmong(operations: readonly Operation[]): Operation | undefined {
  const reads = operations.filter(
    ({ method, path, node, item }) => method === "GET" && !/[{?#]/.test(path) && !node.servers && !item.servers,
  );
  reads.sort((a, b) => a.path.length - b.path.length);
  return reads.find(({ path }) => whoAmI.test(path)) ?? reads[0];
}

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
