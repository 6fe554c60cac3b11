import type { Principal } from "../../model/principal.ts";
import type { McpParts } from "./parts.ts";

/** Returns a copy without secrets, the caller's own included. Use it for all but call results, which the pipeline scrubs. */
export function scrubbed<Value extends object>({ secrets }: McpParts, value: Value, caller?: Principal): Value {
  return JSON.parse(secrets.of(caller?.personId).scrubJson(JSON.stringify(value)));
}
