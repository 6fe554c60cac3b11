let tasks: (() => void)[] = [];
let ending: Promise<void> | undefined;

/** Runs a task, which must not throw, once the event loop has read all that has arrived. */
export function atEndOfTurn(task: () => void): void {
  if (tasks.push(task) === 1) setImmediate(runTasks);
}

/** Resolves at that time. Everyone who waits in one turn goes on together. */
export function endOfTurn(): Promise<void> {
  ending ??= new Promise((resolve) => atEndOfTurn(resolve));
  return ending;
}

function runTasks(): void {
  const due = tasks;
  tasks = [];
  ending = undefined;
  for (const task of due) task();
}
