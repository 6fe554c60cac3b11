import type { RequestInfo } from "../model/context.ts";
import type { Principal } from "../model/principal.ts";

/** What to add to one request, or to the environment of one process. */
export interface Credential {
  readonly headers?: Headers;
  readonly query?: ReadonlyMap<string, string>;
  readonly env?: Readonly<Record<string, string>>;
  /** Reports a 401, so that the next `get` returns another credential. Absent if this one cannot be replaced. */
  refused?(response: Response): Promise<void>;
}

/** Supplies the credentials of one source, and has them scrubbed from all output. */
export interface CredentialProvider {
  /** There is no principal when Toolkeep acts for itself or for everyone: to load a document, or on a shared session. */
  get(principal?: Principal, request?: RequestInfo): Promise<Credential>;
  /** Drops what is cached, because another process has changed the store. */
  reload?(): void;
}

/** The source wants an OAuth token that only a person can obtain. */
export class LoginNeeded extends Error {}

/** `Bearer ${TOKEN:-}` with the variable unset is no credential, and an API would refuse it. */
export function isBlank(header: string, value: string): boolean {
  return /^(bearer|token|basic)?$/i.test(value) || (header.toLowerCase() === "cookie" && /^[^=]*=$/.test(value));
}
