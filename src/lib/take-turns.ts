import { setImmediate as nextTurn } from "node:timers/promises";

let last: Promise<void> = Promise.resolve();

/**
 * Pauses a long scan between two of its steps. One scan goes on in each turn of the event loop, so other work waits
 * for one step however many scans are running.
 */
export function takeTurn(): Promise<void> {
  last = last.then(() => nextTurn());
  return last;
}
