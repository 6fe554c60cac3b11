import type { StoredCredential } from "../../credentials/accounts/records.ts";
import type { TokenExchanger } from "../../credentials/accounts/source-accounts.ts";
import { credentialOf, TokenError } from "../../credentials/accounts/tokens.ts";
import { redactedMarker } from "../../lib/secrets.ts";
import { ToolError } from "../../model/errors.ts";
import type { Project } from "../../project.ts";
import { SignInError } from "../sign-in/failure.ts";
import type { SignInFeature } from "../sign-in/sign-in.ts";
import { SignIns } from "../sign-in/sign-ins.ts";

/** Trades the access token of a person's sign-in for one that a source takes. */
export class SignInExchanger implements TokenExchanger {
  readonly #signIns: SignIns;
  readonly #feature: () => SignInFeature | undefined;

  /** A command that only lists accounts has no `feature`. */
  constructor({ store }: Pick<Project, "store">, feature: () => SignInFeature | undefined) {
    this.#signIns = new SignIns(store);
    this.#feature = feature;
  }

  async isSignedIn(personId: string): Promise<boolean> {
    const row = await this.#signIns.find(personId);
    return row?.method === "provider" && (row.sealed !== null || this.#signIns.accessTokenOf(row) !== undefined);
  }

  async exchange(
    personId: string,
    request: { audience: string; scopes: string[] },
  ): Promise<StoredCredential | undefined> {
    const feature = this.#feature();
    const provider = await feature?.provider();
    if (!feature || !provider) return undefined;
    let refusal: SignInError | undefined;
    // The provider may have ended the stored token early, so a refusal counts only once a new one has met it too.
    for (const isFresh of [false, true]) {
      if (isFresh) await feature.refreshPerson(personId);
      const row = await this.#signIns.find(personId);
      if (row?.method !== "provider") return undefined;
      const subject = this.#signIns.accessTokenOf(row);
      if (!subject && isFresh && row.sealed)
        throw new TokenError("unavailable", "the identity provider did not answer");
      try {
        if (subject) return credentialOf({ ...(await provider.exchange(subject, request)), refresh_token: undefined });
      } catch (error) {
        if (!(error instanceof SignInError)) throw error;
        error.message = error.message.replaceAll(subject?.token ?? "", redactedMarker).replace(/\.$/, "");
        if (error.reason !== "refused") throw new TokenError("unavailable", error.message);
        refusal = error;
      }
      if (!row.sealed) break;
    }
    if (!refusal || /invalid_(grant|token)/.test(refusal.message)) return undefined;
    throw new ToolError(
      "FORBIDDEN",
      `The identity provider gives you no token for ${request.audience}. ${refusal.message}.`,
    );
  }
}
