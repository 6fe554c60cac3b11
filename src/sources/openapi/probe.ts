import type { SourceAccounts } from "../../credentials/accounts/types.ts";
import type { EgressScope } from "../../isolation/egress/egress.ts";
import { version } from "../../package.ts";
import { withCredential } from "./credentials.ts";

const timeoutMs = 15_000;

/** A request that changes nothing: a GET, or a POST of this JSON. */
export interface Probe {
  readonly url: string;
  readonly json?: string;
}

/** Sends a probe as the person, and says how the API answered. Rejects unless it succeeded. */
export async function probe(
  { url: address, json: body }: Probe,
  accounts: SourceAccounts,
  personId: string,
  scopeUntil: (signal: AbortSignal) => EgressScope,
): Promise<string> {
  const url = new URL(address);
  const method = body ? "POST" : "GET";
  const { fetch } = scopeUntil(AbortSignal.timeout(timeoutMs));
  const response = await accounts.send(personId, (account) => {
    const { headers, search } = withCredential(
      { headers: { "user-agent": `toolkeep/${version}` }, query: [] },
      account,
    );
    if (body) headers.set("content-type", "application/json");
    return fetch(url.href + (search && `?${search}`), { method, body, headers, redirect: "manual" });
  });
  await response.body?.cancel();
  const answer = `${url.host} answered ${method} ${url.pathname} with HTTP ${response.status}.`;
  if (response.ok) return answer;
  throw new Error(answer);
}
