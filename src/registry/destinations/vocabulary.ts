/** The words by which APIs name receivers, and the acts that have them. Each is singular and in lower case. */

const words = (text: string): ReadonlySet<string> => new Set(text.split(" "));

/** A party that receives, whatever the tool does. An object of this name counts as a whole. */
const parties = words(
  "recipient receiver addressee payee beneficiary creditor invitee attendee participant guest collaborator grantee subscriber cc bcc",
);
/** A way to reach someone. With `id` after it, it names a record instead. */
const addresses = words("email mail mailbox phone telephone mobile msisdn fax iban wallet");
const locations = words("url uri href link website webpage webhook callback endpoint");
/** Receivers only in a tool that sends or pays. */
const targets = words(
  "destination dest target account address number channel chat conversation room group team contact customer vendor supplier merchant biller",
);
/** Receivers also in a tool that posts, replies or uploads. */
const chats = words("channel chat conversation");
/** Receivers in a tool that shares. Where it invites, they are what the invitee joins. */
const audiences = words("group team domain organization account");
/** Receivers only in a tool that sends, pays or gives access. */
const people = words("user username login member principal actor people person");
/** A key of these kinds lets its holder in. */
const keyKinds = words("ssh public deploy");
/** What may follow a receiver's word without changing its meaning. */
const suffixes = words("id identifier address addr number no name handle list");
/** Marks the side that sends, or a record of who did something. */
const senders = words("from sender source src origin author committer tagger creator payer debtor");

const sending = words("send forward notify mail sms dm dial publish pay payment payout transfer wire remit withdraw");
const posting = words("post reply upload");
const granting = words("share invite invitation grant delegate");
const joining = words("add put set assign join");
const groups = words("member membership collaborator access permission role team group channel org organization");
const reading = words("get list search find read lookup query fetch check count describe");
const removing = words("delete remove revoke cancel block unblock unshare unsubscribe");
const changing = words("create update edit upsert save write");
/** Acts whose `to` is a place or a state. */
const moving = words("move rename copy convert translate transition");
/** Arguments that make `from` and `to` a message's or a payment's. */
const payloads = words("subject body message text html content amount cc bcc");

/** Fields that say something about a receiver, such as an attendee's `role`, and do not name one. */
const attributes = words("type kind role status permission optional comment note message amount currency");
const labels = words("name title label");

/** The words of a name: `toRecipients` has `to` and `recipient`. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/([a-z\d])([A-Z])/g, "$1 $2").toLowerCase();
  return (spaced.replace(/\be[-_ ]mail/g, "email").match(/[a-z]+/g) ?? []).map((word) =>
    word.replace(/(?<=ss)es$|(?<=..[^s])(?<!statu|^sm)s$|(?<=^id|^cc)s$/, ""),
  );
}

/** What a tool does, as far as its name and method tell. */
export interface Act {
  readonly sends: boolean;
  readonly grants: boolean;
  readonly moves: boolean;
  /** The words of its name. */
  readonly words: readonly string[];
  readonly isDelete: boolean;
  /** It only looks something up or takes something away, so nobody that it names receives anything. */
  readonly givesNothing: boolean;
}

/** For a field of an unknown tool, where only an unmistakable word counts. */
export const unknownAct: Act = {
  sends: false,
  grants: false,
  moves: false,
  words: [],
  isDelete: false,
  givesNothing: false,
};

export function actOf(toolName: string, method: string | undefined): Act {
  const named = wordsOf(toolName);
  const has = (set: ReadonlySet<string>): boolean => named.some((word) => set.has(word));
  const verb = named.find((word) => [reading, removing, changing, joining].some((set) => set.has(word)));
  const posts = named.includes("message") && named.some((word) => /^(post|create|add|schedule|direct)$/.test(word));
  // As in `message_user` or `email_report`.
  const isMessageVerb = verb === undefined && /(^|\.)(message|email)[_A-Z-]/.test(toolName);
  const addsUser = /\b(add|assign) user to\b/.test(named.join(" "));
  const looksOrRemoves = verb !== undefined && (reading.has(verb) || removing.has(verb));
  const alsoGives = named.includes("send") || named.includes("and") || named.includes("or");
  return {
    sends: has(sending) || posts || isMessageVerb,
    grants: has(granting) || addsUser || ((has(joining) || method === "PUT") && has(groups)),
    moves: has(moving),
    words: named,
    isDelete: method === "DELETE",
    givesNothing: method === "DELETE" || (looksOrRemoves && !alsoGives),
  };
}

/** What a field's name says that it holds: a party, a way to reach one, or a URL. `siblings` are the fields beside it. */
export function roleOf(
  name: string,
  act: Act,
  siblings: readonly string[] = [],
): "party" | "address" | "location" | undefined {
  const all = wordsOf(name);
  const stem = all.slice(0, Math.max(1, all.findLastIndex((word) => !suffixes.has(word)) + 1));
  const head = stem.at(-1) ?? "";
  const isRecord = all.includes("id") || all.at(-1) === "name";
  if (locations.has(head)) return isRecord || (act.isDelete && !all.includes("callback")) ? undefined : "location";
  if (/^(remote|clone|server|mirror)$/.test(head) && /^addr/.test(all.at(-1) ?? "")) return "location";
  if (isSender(name)) return undefined;
  if (head === "to" || head === "with" || all[0] === "to")
    return isAddressedTo(all, act, siblings) ? "party" : undefined;
  if (head === "owner" && all[0] === "new") return "party";
  if (act.givesNothing) return undefined;
  if (parties.has(head)) return "party";
  if (addresses.has(head)) return isRecord && head !== "wallet" ? undefined : "address";
  if (head === "account" && (all.includes("number") || all.includes("bank"))) return "address";
  if (head === "key" && [...stem, ...(act.words.includes("key") ? act.words : [])].some((word) => keyKinds.has(word)))
    return "address";
  if (act.words.includes("fork") && /^(organization|namespace)$/.test(head)) return "party";
  if (act.sends && targets.has(head)) return "party";
  if (chats.has(head) && act.words.some((word) => posting.has(word))) return "party";
  if (audiences.has(head) && act.words.includes("share")) return "party";
  return (act.sends || act.grants) && people.has(head) ? "party" : undefined;
}

/** `to` is also the end of a range, an edge or a move. */
function isAddressedTo(name: readonly string[], act: Act, siblings: readonly string[]): boolean {
  const others = name.filter((word) => word !== "to" && word !== "with");
  if (others.length > 0) {
    const isReplyAddress = others.join() === "reply";
    const sets = [sending, granting, parties, addresses, targets, people];
    return (
      isReplyAddress || others.some((word) => sets.some((set) => set.has(word) || set.has(word.replace(/d$/, ""))))
    );
  }
  if (act.givesNothing) return false;
  if (name[0] !== "to") return act.grants;
  if (act.sends || act.grants) return true;
  const beside = siblings.flatMap(wordsOf);
  const isRange = beside.some((word) => /^(from|start|since)$/.test(word));
  return !act.moves && (!isRange || beside.some((word) => payloads.has(word)));
}

export function isSender(name: string): boolean {
  return wordsOf(name).some((word) => senders.has(word));
}

/** Whether a field of a receiver's object describes it. A name does so only beside an address. */
export function describesReceiver(name: string, isBesideAddress: boolean): boolean {
  const named = wordsOf(name);
  const head = named.at(-1) ?? "";
  return attributes.has(head) || (isBesideAddress && labels.has(head) && !named.includes("user"));
}
