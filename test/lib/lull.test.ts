import { setImmediate as nextTurn } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { atLull, lull } from "../../src/lib/lull.ts";

afterEach(() => vi.restoreAllMocks());

/** Adds a task in each of ten turns, while the clock moves by so much a turn. Gives the turn in which each ran. */
async function turnsOfTasks(msPerTurn) {
  let turn = 0;
  vi.spyOn(performance, "now").mockImplementation(() => turn * msPerTurn);
  const ran = [];
  for (; turn < 20; turn++) {
    if (turn < 10) atLull(() => ran.push(turn));
    await nextTurn();
  }
  return ran;
}

test("tasks of consecutive turns run together, after the first turn that brings none", async () => {
  expect(await turnsOfTasks(0)).toEqual(Array(10).fill(10));
});

test("a stream of tasks that never pauses holds none back for more than a millisecond", async () => {
  expect(await turnsOfTasks(0.25)).toEqual([4, 4, 4, 4, 4, 9, 9, 9, 9, 9]);
});

test("whoever waits during a lull waits for the next", async () => {
  const order = [];
  atLull(() => void lull().then(() => order.push("next")));
  await lull();
  order.push("first");
  await lull();
  expect(order).toEqual(["first", "next"]);
});
