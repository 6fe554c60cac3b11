import { expect, test } from "vitest";
import { PerCaller } from "../../src/server/mcp/per-caller.ts";

const [one, other] = ["one", "other"].map((id) => ({ kind: "token", id, tier: "read" }));

function bounded(max, maxPerCaller) {
  const dropped = [];
  return { dropped, map: new PerCaller({ max, maxPerCaller, onDrop: (value) => dropped.push(value) }) };
}

test("a caller past its bound loses its own least recently used entry", () => {
  const { map, dropped } = bounded(10, 2);
  map.set(other, "a", "theirs");
  for (const id of ["a", "b"]) map.set(one, id, id);
  map.get(one, "a");
  map.set(one, "c", "c");
  expect(dropped).toEqual(["b"]);
  expect([map.get(other, "a"), map.get(one, "a"), map.get(one, "b")]).toEqual(["theirs", "a", undefined]);
  expect([map.get(other, "c"), map.get({ ...one, kind: "app" }, "c")]).toEqual([undefined, undefined]);
});

test("past the whole bound, anyone's least recently used entry goes", () => {
  const { map, dropped } = bounded(2, 2);
  map.set(one, "a", "a");
  map.set(other, "b", "b");
  map.get(one, "a");
  map.set(other, "c", "c");
  expect([dropped, map.get(other, "b"), map.get(other, "c")]).toEqual([["b"], undefined, "c"]);
});

test("a value is dropped once when it is replaced or cleared, and never when it is taken", () => {
  const { map, dropped } = bounded(10, 2);
  map.set(one, "a", "old");
  map.set(one, "b", "taken");
  map.set(one, "a", "new");
  expect([map.take(one, "b"), map.take(one, "b")]).toEqual(["taken", undefined]);
  map.clear();
  expect([dropped, map.values(), map.get(one, "a")]).toEqual([["old", "new"], [], undefined]);
});
