import { expect, test } from "vitest";
import { changesBetween, storableDraft, storableText, withChanges } from "../../dashboard/src/ui/arguments/draft.ts";

const sent = { amount: 5, note: "Hello", card: { number: "4111-1111", holder: "Ana" }, password: 'hun"ter2' };
const paths = ["card.number"];

test("changes hold only what differs, and survive being stored", () => {
  const edited = { amount: 6, card: sent.card, password: sent.password, extra: null };
  const changes = changesBetween(sent, edited);
  expect(changes).toEqual([["amount", 6], ["note"], ["extra", null]]);
  expect(withChanges(sent, JSON.parse(JSON.stringify(changes)))).toEqual(edited);
});

test("a reason is stored without the redacted values that it quotes", () => {
  expect(storableText('Ana, not 4111-1111 or hun"ter2', sent, paths)).toBe("Ana, not [redacted] or [redacted]");
});

test.for([
  { edits: [["password", "new-secret"]] },
  { edits: [["card", '{"number": "new-secret"']] },
  { edits: [["note", "The card is 4111-1111"]] },
  { edits: [["extra", '{"api_key": "new-secret"}']] },
  { changes: [["card", { number: "4111-1111", holder: "Bo" }]] },
  { json: JSON.stringify({ ...sent, password: "new-secret" }) },
  { json: JSON.stringify(sent).slice(1) },
])("a change that holds a redacted value is not stored, and the draft says so: %j", (draft) => {
  expect(storableDraft({ changes: [], edits: [], ...draft }, sent, paths)).toEqual({
    changes: [],
    edits: [],
    isPartial: true,
  });
});

test("other changes are stored, and JSON as it was typed only if nothing in it is redacted", () => {
  const stored = (draft, args = sent) => storableDraft({ changes: [], edits: [], ...draft }, args, paths);
  expect(stored({ edits: [["amount", "6"]] })).toEqual({ changes: [], edits: [["amount", "6"]], isPartial: false });
  expect(stored({ json: JSON.stringify({ ...sent, amount: 6 }) })).toEqual({
    changes: [["amount", 6]],
    edits: [],
    isPartial: false,
  });
  expect(storableDraft({ changes: [], edits: [], json: '{"amount": ' }, { amount: 5 }, []).json).toBe('{"amount": ');
});
