import { isToolError } from "../../model/errors.ts";
import type { Invocation } from "../../model/invocation.ts";
import { Result } from "../../model/result.ts";
import { isNamespaced } from "../../model/source.ts";
import type { Stage } from "../../pipeline/call.ts";
import type { Host } from "../feature.ts";

/** Refuses a call whose caller lacks an account that the tool needs. It stands before the approval gate. */
export function requireAccounts({ accounts, secrets }: Pick<Host, "accounts" | "secrets">): Stage {
  async function refusalOf(
    { caller, decision, sentJson }: Invocation,
    sources: readonly string[],
  ): Promise<Result | undefined> {
    const needsHuman = decision?.effect === "approve";
    for (const name of sources) {
      const source = accounts.require(name);
      const personId = source.personOf(caller);
      if (!needsHuman) await source.get(personId);
      // A token endpoint that is down now may be back by the time the call is approved.
      else await source.getWorking(personId).catch((error: unknown) => isOutage(error) || Promise.reject(error));
    }
    // Approvers read a request in processes that do not know the person's credentials, and so cannot scrub them.
    if (!needsHuman || secrets.of(caller.personId).scrub(sentJson) === secrets.scrub(sentJson)) return undefined;
    return Result.failure(
      "INVALID_INPUT",
      "The arguments hold one of your own credentials, which an approver would see.",
    );
  }

  return (invocation, next, call) => {
    const { definition, origin, traits } = invocation.tool;
    const { personId } = invocation.caller;
    // The agent's calls are not nested in this one, and its answer may quote any of them.
    if (traits.role === "agent" && personId !== undefined && accounts.entries.size > 0) call.markUsesOwnAccount();
    const isPersonal = accounts.entries.has(origin.name) && isNamespaced(origin);
    const sources = isPersonal ? [origin.name] : definition.accounts;
    if (!sources) return next(invocation);
    call.markUsesOwnAccount();
    const isReady = personId !== undefined && sources.every((name) => accounts.find(name)?.isReady(personId));
    if (isReady && invocation.decision?.effect !== "approve") return next(invocation);
    return call.within(refusalOf(invocation, sources)).then((refusal) => refusal ?? next(invocation));
  };
}

function isOutage(error: unknown): boolean {
  return isToolError(error) && error.code === "UPSTREAM_ERROR";
}
