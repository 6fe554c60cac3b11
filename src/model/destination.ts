/** The name of the destination gate in `Decision.rules`. */
export const destinationRule = "destination";

/** A receiver of money, data or access, as the receiving system would read it. */
export interface Address {
  /** `opaque` could not be understood. It matches no pattern, and equals only the very same text. */
  readonly kind: "email" | "url" | "account" | "name" | "opaque";
  /** What is compared: the mailbox, the URL's host, or the account or name in one spelling. */
  readonly canonical: string;
  /** What an approver is shown. */
  readonly value: string;
  readonly url?: URL;
}

/** An address in the arguments of a call. */
export interface Destination extends Address {
  /** The dotted path of the argument. */
  readonly path: string;
  /** It is a link in the call's other text, which the reader follows and the tool does not. */
  readonly isLink: boolean;
  /** The whole argument, where this is one item of a list in a string. */
  readonly list?: string;
}

/** The call whose result first held a value. */
export interface Sighting {
  readonly tool: string;
  readonly callId: string;
  readonly at: number;
}

/** A destination, with what is known of it. */
export interface DestinationFact extends Pick<Destination, "path" | "value"> {
  /** `listed` is the config's doing. `learned` is an approval's or a vouching field's. `followed` is a link that a result held. */
  readonly known?: "listed" | "learned" | "followed";
  /** Why the egress guard refuses it. */
  readonly refusal?: string;
  readonly firstSeen?: Sighting;
}

/** What `decide` reads about where a model's call goes. */
export interface DestinationFacts {
  readonly named: readonly DestinationFact[];
  /** `policy.destinations.unknown`. With `allow` there are no facts. */
  readonly unknown: "approve" | "deny";
}

/** A call may name this many destinations that are not known. No approver could check more. */
export const maxUnknownDestinations = 100;

/** The key under which an address is remembered. */
export function keyOf({ kind, canonical }: Pick<Address, "kind" | "canonical">): string {
  return `${kind}:${canonical}`;
}

/** An argument path without its list marks, since a path covers every item of a list: `to[].email` is `to.email`. */
export function plainPath(path: string): string {
  return path.replace(/\[\*?\]/g, "");
}

/** Returns why a text is not an argument path, or `undefined`. */
export function argumentPathError(path: string): string | undefined {
  return /^[^.[\]]+(\.[^.[\]]+)*$/.test(plainPath(path))
    ? undefined
    : `must name arguments by paths such as to, message.to or attendees[].email, not ${JSON.stringify(path)}`;
}

/** Says where a value came from, such as "first seen in the text of mail.search, 40 s ago". */
export function describeSighting(seen: { tool: string; at: number | string } | null | undefined, now: number): string {
  if (!seen) return "not seen in any recent result";
  const seconds = Math.max(0, Math.round((now - new Date(seen.at).getTime()) / 1000));
  const minutes = Math.round(seconds / 60);
  const age = seconds < 120 ? `${seconds} s` : minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
  return `first seen in the text of ${seen.tool}, ${age} ago`;
}

/** Stands among the pieces that a caller has sent, once it has run a command, which can put any text in the workspace. */
export const ranCommand = "!command";
/** Stands among the pieces that a caller has sent, when they were too many to keep. Anything may then have been sent. */
export const overflowed = "!overflow";
