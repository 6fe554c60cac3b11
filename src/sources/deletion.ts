import { snakeCase } from "./openapi/names.ts";

const deletion = /(^|_)((delete|remove|destroy|purge|erase|wipe|truncate)(?!d(_|$))|del(_|$))|^drop(_|$)|_drop$/;

/** Holds for `deleteOrder` and `orders.delete`, and not for `restoreDeletedOrder` or `undelete`. */
export function isNamedLikeDeletion(dottedName: string): boolean {
  return dottedName.split(".").some((part) => deletion.test(snakeCase(part)));
}
