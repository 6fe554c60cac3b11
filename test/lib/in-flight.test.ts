import fc from "fast-check";
import { expect, test } from "vitest";
import { InFlight } from "../../src/lib/in-flight.ts";

test("it holds what a Set would, in order, however often each is removed", () => {
  const steps = fc.array(fc.option(fc.nat(), { freq: 2 }), { maxLength: 60, size: "max" });
  const holds = fc.property(steps, (picks) => {
    const [list, model, removers] = [new InFlight(), new Set(), []];
    for (const pick of picks) {
      if (pick === null) {
        model.add(removers.length);
        removers.push(list.add(removers.length));
      } else if (removers.length > 0) {
        model.delete(pick % removers.length);
        removers[pick % removers.length]();
      }
      const isOdd = (value) => value % 2 === 1;
      expect([list.size, list.values(), list.find(isOdd)]).toEqual([model.size, [...model], [...model].find(isOdd)]);
    }
  });
  fc.assert(holds, { seed: 1 });
});
