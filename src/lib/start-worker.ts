import { Worker, type WorkerOptions } from "node:worker_threads";

/**
 * A worker inherits Node's flags, and with `--input-type` among them it refuses a file. It may still import one.
 * The file must have no top-level `await`: Node 26 aborts if a thread is terminated just as such a module finishes.
 */
export function startWorker(file: URL, options?: WorkerOptions): Worker {
  const code = `import ${JSON.stringify(file.href)};`;
  return new Worker(new URL(`data:text/javascript,${encodeURIComponent(code)}`), options);
}
