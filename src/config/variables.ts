import { unescape as unescapeQuery } from "node:querystring";
import { isSecretName } from "../lib/secrets.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

export interface Expansion {
  text: string;
  /** The variables that gave a value, by name. */
  used: Map<string, string>;
  unset: string[];
}

/** Expands `${VAR}`, `${env:VAR}` and `${VAR:-default}`, once. `$${` gives a plain `${`. */
export function expand(template: string, variables: Variables): Expansion {
  const used = new Map<string, string>();
  const unset: string[] = [];
  const reference = /\$\$\{|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
  const text = template.replace(reference, (whole: string, name: string | undefined, fallback: string | undefined) => {
    if (name === undefined) return "${";
    const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
    if (!value && fallback !== undefined) return fallback;
    if (value === undefined) unset.push(name);
    else used.set(name, value);
    return value ?? whole;
  });
  return { text, used, unset };
}

/** What must be scrubbed of a variable: all of it, if it is named like a credential, and the password in a URL. */
export function secretsInVariable(name: string, value: string): string[] {
  // The shell's PWD is a folder, and no password.
  const isSecret = name !== "PWD" && (isSecretName(name) || /_(KEY|PAT)$/i.test(name));
  return [...(isSecret ? [value] : []), ...passwordsIn(value)];
}

/** A URL's password, as it is written and as it is sent. */
export function passwordsIn(text: string): string[] {
  const password = /^[a-z][a-z0-9+.-]*:\/\/[^/:@]*:([^/]+)@/i.exec(text)?.[1];
  return password ? [password, unescapeQuery(password)] : [];
}

const userReference = /\$\{user\.([^}]*)\}/g;

/** The names in a text's `${user.NAME}` references, which `expand` leaves for each person's account to fill. */
export function userReferencesIn(template: string): string[] {
  return [...template.matchAll(userReference)].map(([, name = ""]) => name);
}

export function fillUserReferences(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(userReference, (_, name: string) => values[name] ?? "");
}
