import { addressOf } from "../config/address.ts";
import type { Settings } from "../config/settings.ts";
import { commandLine } from "../lib/command-line.ts";
import { ToolError } from "../model/errors.ts";
import { blame, fieldError } from "../model/field-error.ts";
import { type Actor, recordEvent } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { People } from "./people.ts";
import { Sessions } from "./sessions.ts";

export const invitationPath = "/auth/invitation";

/**
 * Makes a link that signs a person in once. Throws where there is a provider, and for a disabled person.
 * The secret is the link's fragment, so neither a log nor a link preview gets it.
 */
export async function invite(
  { store, settings }: { store: Store; settings: () => Settings },
  email: string,
  by: Actor,
  address: string = addressOf(settings()),
): Promise<{ url: string; expires_at: string }> {
  if (settings().auth.signIn) {
    const message = `People sign in with the provider in auth.sign_in, so there are no invitations. Give them a role, and send them to ${address}/auth/sign-in.`;
    throw new ToolError("INVALID_INPUT", message);
  }
  const person = await new People(store).withEmail(email).catch(blame("email"));
  if (person.status === "disabled") {
    throw fieldError("email", `${person.email} is disabled. \`${commandLine("people enable")}\` lets them back in.`);
  }
  const { secret, expiresAt } = await new Sessions(store).addInvitation(person.id);
  await recordEvent(store.db, by, "person.invite", person.email ?? person.id, { id: person.id });
  return { url: `${address}${invitationPath}#${secret}`, expires_at: new Date(expiresAt).toISOString() };
}
