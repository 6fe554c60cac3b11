import type { Middleware } from "../../pipeline/stages/middleware.ts";
import type { Exports } from "./loader.ts";

/** The middleware that a module exports under a name: a function, or a list of them. It may be a guard, so anything else throws. */
export function middlewareIn(exports: Exports, name: string, label: string): Middleware[] {
  const value = exports[name];
  const what = name === "default" ? "default export" : `export "${name}"`;
  // For a module with no default export, the loader gives the module itself.
  if (value === undefined || (name === "default" && !("default" in exports) && typeof value !== "function")) {
    const other = Object.keys(exports).find((key) => typeof exports[key] === "function");
    const hint = other ? ` To use another, name it: ${label}#${other}` : "";
    throw new Error(`middleware: ${label} has no ${what}.${hint}`);
  }
  const list: unknown[] = [value].flat();
  if (list.length > 0 && list.every(isMiddleware)) return list;
  throw new Error(`middleware: the ${what} of ${label} must be a function of (call, next), or a list of them.`);
}

/** A function of three parameters is Express's kind. */
function isMiddleware(value: unknown): value is Middleware {
  return typeof value === "function" && value.length <= 2 && !/^class\b/.test(Function.prototype.toString.call(value));
}
