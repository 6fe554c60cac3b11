let ending: Promise<void> | undefined;

/** Resolves once the event loop has read all that has arrived. Everyone who waits in one turn goes on together. */
export function endOfTurn(): Promise<void> {
  ending ??= new Promise((resolve) => {
    setImmediate(() => {
      ending = undefined;
      resolve();
    });
  });
  return ending;
}
