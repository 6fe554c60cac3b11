import { useSyncExternalStore } from "react";

const storageKey = "toolkeep-drafts";
/** The oldest are dropped. Most belong to requests that someone else has decided since. */
const maxDrafts = 100;

/** What was typed and not sent, by key. `stored` has the part of each that may be in the browser's storage. */
let drafts = new Map<string, unknown>();
let stored = new Map<string, unknown>();
let owner: string | undefined;
const listeners = new Set<() => void>();

/**
 * Says who is signed in. The drafts of anyone else are deleted. They are kept in the tab's session storage, which
 * outlives the trip to an identity provider.
 */
export function setDraftOwner(operator: string): void {
  if (operator === owner) return;
  owner = operator;
  const saved = attempt(() => JSON.parse(sessionStorage.getItem(storageKey) ?? "null"));
  stored = new Map(saved?.owner === owner ? saved.drafts : []);
  drafts = new Map(stored);
  save();
}

export function deleteDrafts(): void {
  drafts.clear();
  stored.clear();
  save();
}

/** Takes the drafts whose key starts so out of the browser's storage. They stay on the page. */
export function unstoreDrafts(prefix: string): void {
  const keys = [...stored.keys()].filter((key) => key.startsWith(prefix));
  for (const key of keys) stored.delete(key);
  if (keys.length > 0) save();
}

/**
 * State that outlives its form, a reload and a new sign-in by the same operator. Setting `undefined` deletes it.
 * `storable` takes out what must not be written to the browser's storage.
 */
export function useDraft<Draft>(
  key: string,
  storable: (draft: Draft) => Draft,
): [Draft | undefined, (draft: Draft | undefined) => void] {
  const draft = useSyncExternalStore(subscribe, () => drafts.get(key) as Draft | undefined);
  function set(next: Draft | undefined): void {
    drafts.delete(key);
    stored.delete(key);
    if (next !== undefined) {
      drafts.set(key, next);
      stored.set(key, storable(next));
    }
    for (const old of [...drafts.keys()].slice(0, -maxDrafts)) {
      drafts.delete(old);
      stored.delete(old);
    }
    save();
    for (const listener of listeners) listener();
  }
  return [draft, set];
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function save(): void {
  attempt(() => {
    sessionStorage.removeItem(storageKey);
    if (stored.size > 0) sessionStorage.setItem(storageKey, JSON.stringify({ owner, drafts: [...stored] }));
  });
}

/** The storage may be full or turned off. Drafts then last until the page is left. */
function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
