import type { AccountKind } from "../../../config/sections/per-user.ts";
import type { SourceAccounts } from "../../../credentials/accounts/types.ts";
import { messageOf } from "../../../lib/errors.ts";
import type { Definition, SourceHealth } from "../../../model/source.ts";
import { healthMessageOf } from "../held.ts";
import type { Upstream } from "../upstream.ts";
import { programProblem, remoteProblem } from "./check.ts";
import { PersonalPins } from "./pins.ts";
import { PersonalSource, summaryOf } from "./source.ts";

/** What one attempt at a server has found. */
export interface Inspection {
  health: SourceHealth;
  definitions: readonly Definition[];
  protocol?: string;
}

/** Checks what can be checked of a server with `per_user` as nobody. */
export async function inspect(upstream: Upstream, kind: AccountKind): Promise<Inspection> {
  if (!upstream.settings.enabled) return { health: { state: "off", message: "enabled is false" }, definitions: [] };
  const problem = (await programProblem(upstream)) ?? (await remoteProblem(upstream));
  if (problem) return { health: { state: "failing", message: problem }, definitions: [] };
  const pending = await new PersonalPins(upstream.store, upstream.name).pending();
  const message = healthMessageOf(upstream, pending, []) || undefined;
  return { health: { state: "ready", message, summary: summaryOf(kind) }, definitions: [] };
}

/** Connects as one person, and reads their lists. */
export async function inspectAs(upstream: Upstream, accounts: SourceAccounts, personId: string): Promise<Inspection> {
  const source = new PersonalSource(upstream, accounts);
  const person = source.person(personId);
  try {
    const { list, protocol } = await person.listNow();
    const message = healthMessageOf(upstream, [], list.offering.leftOut) || undefined;
    const definitions = list.definitions.filter(({ traits }) => !traits?.holdReason);
    return { health: { state: "ready", message }, definitions, protocol };
  } catch (error) {
    const message = messageOf(error).replace(`${upstream.name} gives no tools: `, "").replace(/\.$/, "");
    return { health: { state: "failing", message, stderr: person.stderr }, definitions: [] };
  } finally {
    await source.close();
  }
}
