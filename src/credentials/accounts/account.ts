import {
  type CredentialSettings,
  isPersonal,
  type PerUserSettings,
  sendsBearer,
} from "../../config/sections/per-user.ts";
import { fillUserReferences } from "../../config/variables.ts";
import { basicCredential } from "../client-credentials.ts";
import { isBlank } from "../provider.ts";
import type { Account } from "./types.ts";

/** The settings of a source that has `per_user`. */
export interface AccountSettings extends CredentialSettings {
  readonly name: string;
  readonly perUser: PerUserSettings;
}

/** Fills a source's settings with one person's values. What is theirs replaces a shared header of the same name. */
export function accountOf(settings: AccountSettings, owner: Pick<Account, "personId" | "id" | "values">): Account {
  const { perUser, basic, query = {}, env = {} } = settings;
  const { personId, values } = owner;
  const named = { id: personId, access_token: values.token ?? "", ...values };
  const fill = (template: string): string => fillUserReferences(template, named);
  const filled = (templates: Readonly<Record<string, string>>): [string, string][] =>
    Object.entries(templates).map(([name, template]) => [name, fill(template)]);

  const headers = new Headers();
  const templates = Object.entries(settings.headers).filter(([name, template]) => !isBlank(name, template));
  const own = templates.filter(([, template]) => isPersonal(template, perUser));
  for (const [name, template] of [...templates, ...own]) headers.set(name, fill(template));
  if (basic && isPersonal(basic.username + basic.password, perUser))
    headers.set("authorization", `Basic ${basicCredential(fill(basic.username), fill(basic.password))}`);
  if (sendsBearer(settings, perUser)) headers.set("authorization", `Bearer ${values.token}`);
  return {
    ...owner,
    headers,
    query: new Map(filled(query).filter(([, value]) => value !== "")),
    env: Object.fromEntries(filled(env)),
  };
}

/** The texts of an account that must not be shown, in each form in which they are sent. */
export function secretsOf({ perUser, basic }: AccountSettings, { values, headers }: Account): string[] {
  const secret = Object.entries(values).filter(([name]) => perUser.fields?.[name]?.secret !== false);
  const encoded = basic && /^Basic (.+)/.exec(headers.get("authorization") ?? "")?.[1];
  return secret.map(([, value]) => value).concat(encoded ?? []);
}
