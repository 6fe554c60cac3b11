import { LRUCache } from "lru-cache";
import type { Settings } from "../../config/settings.ts";
import type { Directory } from "../../identity/directory.ts";
import { type CallerKind, capTier, type Principal } from "../../model/principal.ts";
import { type Gap, gapsIn, type Reason } from "./gaps.ts";
import { isOld, type Recorded } from "./recorded.ts";

/** A row's caller under the present roles. Where its rights are not known, `least` and `most` are their bounds. */
export interface PastCaller {
  readonly least: Principal;
  readonly most: Principal;
  /** Why the two differ. */
  readonly reason?: Reason;
  readonly gaps: readonly Gap[];
}

/** Works out the callers of audit rows, each once. */
export class PastCallers {
  readonly #directory: Directory;
  readonly #settings: Settings;
  readonly #known = new LRUCache<string, PastCaller>({ max: 2000 });

  constructor(directory: Directory, settings: Settings) {
    this.#directory = directory;
    this.#settings = settings;
  }

  async of(row: Recorded): Promise<PastCaller> {
    const { tier, allow_list, claims, email, groups, roles } = row.facts;
    const identity = [row.caller_kind, row.caller_id, row.caller, row.person_id];
    const key = JSON.stringify([identity, tier, allow_list, claims, email, groups, roles]);
    const caller = this.#known.get(key) ?? (await this.#workOut(row));
    this.#known.set(key, caller);
    return caller;
  }

  async #workOut(row: Recorded): Promise<PastCaller> {
    const { tier = "read", allow_list: tools, claims, email, groups, roles } = row.facts;
    const kind = row.caller_kind as CallerKind;
    const then: Principal = {
      ...{ id: row.caller_id, name: row.caller, kind, personId: row.person_id ?? undefined },
      ...{ tier, tools, claims, email, roles, groups: Array.isArray(groups) ? groups : undefined },
    };
    const present = await this.#directory.underPresentRoles(then);
    const refused = { ...then, access: [] };
    const found = present === "no access" ? refused : present;

    if (isOld(row)) {
      const gaps = fieldGaps(["tier", "email", "roles", "groups", "claims"], "old_row");
      // A token's tier and allow-list never change, so the store still tells what it reached.
      if (found && (kind === "token" || kind === "anonymous")) return this.#exactly(found, gaps);
      return this.#between(then, { ...then, tier: "admin" }, "old_row", gaps);
    }
    const gaps = gapsIn(claims, ["caller", "claims"]);
    const areClaimsCut = gaps.some(({ path }) => path.length === 2);
    if (areClaimsCut || (groups && !Array.isArray(groups))) {
      gaps.push(...fieldGaps(["email", "groups"], "cut"));
      if (then.personId)
        return this.#between(refused, { ...then, tier: "admin" }, "cut", [
          ...gaps,
          ...fieldGaps(["tier", "roles"], "cut"),
        ]);
    }
    if (found) return this.#exactly(found, gaps);
    // Without roles, the tier and the allow-list in the row are all that it had.
    return roles || then.personId ? this.#between(refused, then, "unknown_token", gaps) : this.#exactly(then, gaps);
  }

  #exactly(caller: Principal, gaps: readonly Gap[]): PastCaller {
    const capped = capTier(caller, this.#settings.auth.maxTier);
    return { least: capped, most: capped, gaps };
  }

  #between(least: Principal, most: Principal, reason: Reason, gaps: readonly Gap[]): PastCaller {
    const { maxTier } = this.#settings.auth;
    return { least: capTier(least, maxTier), most: capTier(most, maxTier), reason, gaps };
  }
}

function fieldGaps(fields: readonly string[], reason: Reason): Gap[] {
  return fields.map((field) => ({ path: ["caller", field], reason }));
}
