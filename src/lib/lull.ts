const maxWaitMs = 1;

let tasks: (() => void)[] = [];
let coming: Promise<void> | undefined;
let isBusy = false;

/**
 * Runs a task, which must not throw, after the first turn of the event loop that brings no new one. So requests that
 * arrive together take each step together, which costs less CPU. It never sleeps, and takes no turn past `maxWaitMs`.
 */
export function atLull(task: () => void): void {
  isBusy = true;
  if (tasks.push(task) === 1) setImmediate(runIfQuiet, performance.now());
}

/** Resolves at that time. */
export function lull(): Promise<void> {
  isBusy = true;
  coming ??= new Promise(atLull);
  return coming;
}

function runIfQuiet(since: number): void {
  if (isBusy && performance.now() - since < maxWaitMs) {
    isBusy = false;
    setImmediate(runIfQuiet, since);
    return;
  }
  const due = tasks;
  tasks = [];
  coming = undefined;
  for (const task of due) task();
}
