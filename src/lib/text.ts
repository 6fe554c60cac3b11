import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** Decodes a file as its byte-order mark says, or else as UTF-8. A byte that does not fit becomes U+FFFD. */
export function decodeText(bytes: Uint8Array | ArrayBuffer): string {
  return legacyHookDecode(bytes, "utf-8");
}
