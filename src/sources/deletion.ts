import { snakeCase } from "./openapi/names.ts";

const deletions = [
  /(^|_)(bulk|batch|hard|soft|force)?(delete|remove|destroy|purge|erase|wipe|truncate)(?!d(_|$))/,
  /(^|_)(del|deletion|removal|erasure)(_|$)/,
  /^drop(_|$)|_drop($|_(all|collection|column|database|index|schema|table))/,
];

/** Holds for `deleteOrder` and `orders.delete`, and not for `restoreDeletedOrder` or `undelete`. */
export function isNamedLikeDeletion(dottedName: string): boolean {
  return dottedName.split(".").some((part) => deletions.some((words) => words.test(snakeCase(part))));
}
