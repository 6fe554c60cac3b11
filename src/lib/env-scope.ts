import { AsyncLocalStorage } from "node:async_hooks";

const storage = new AsyncLocalStorage<EnvScope | undefined>();
let isInstalled = false;
/** Node reads it at each connection, and a connection that one call opens is shared with other callers and sources. */
const noTlsChecks = "NODE_TLS_REJECT_UNAUTHORIZED";

/**
 * Variables that `process.env.NAME` falls back on, but only for the code that runs in this scope. They are never listed
 * among the environment's, so no child process or worker inherits them.
 */
export class EnvScope {
  readonly #values = new Map<string, string>();
  readonly #read = new Set<string>();
  readonly #onRead: (name: string, value: string) => void;

  /** `onRead` is called before a variable's value is first given out. */
  constructor(onRead: (name: string, value: string) => void) {
    this.#onRead = onRead;
  }

  /** A copy, which does not count as a read. */
  get values(): Record<string, string> {
    return Object.fromEntries(this.#values);
  }

  get namesRead(): string[] {
    return [...this.#read];
  }

  /** A variable that has been read keeps its value, since code may hold it. The others become those given. */
  update(values: Readonly<Record<string, string>>): void {
    for (const name of this.#values.keys()) if (!this.#read.has(name)) this.#values.delete(name);
    for (const [name, value] of Object.entries(values)) if (!this.#read.has(name)) this.#values.set(name, value);
  }

  get(name: string): string | undefined {
    const value = this.#values.get(name);
    if (value !== undefined && !this.#read.has(name)) {
      this.#read.add(name);
      this.#onRead(name, value);
    }
    return value;
  }

  get isEmpty(): boolean {
    return this.#values.size === 0;
  }
}

export function currentEnvScope(): EnvScope | undefined {
  return storage.getStore();
}

/** Runs `work`, and all that it starts, in a scope or in none. */
export function inEnvScope<Result>(given: EnvScope | undefined, work: () => Result): Result {
  const scope = given?.isEmpty ? undefined : given;
  if (scope === storage.getStore()) return work();
  install();
  return storage.run(scope, work);
}

/** Node asks the prototype of `process.env` only for a name that the real environment lacks. */
function install(): void {
  if (isInstalled) return;
  isInstalled = true;
  const lookUp = (name: string | symbol): string | undefined =>
    typeof name === "string" && name !== noTlsChecks ? storage.getStore()?.get(name) : undefined;
  const fallback = new Proxy(Object.getPrototypeOf(process.env), {
    get: (target, name, receiver) => lookUp(name) ?? Reflect.get(target, name, receiver),
    has: (target, name) => lookUp(name) !== undefined || name in target,
  });
  Object.setPrototypeOf(process.env, fallback);
}
