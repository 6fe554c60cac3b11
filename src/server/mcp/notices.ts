import { isDeepStrictEqual } from "node:util";
import type { JSONRPCNotification, ServerEvent } from "@modelcontextprotocol/server";
import type { Prompt, Resource } from "../../registry/readers.ts";
import type { McpParts } from "./parts.ts";

/** Receives a change both as an SDK event and as a client notification. With `personId`, it is for that person alone. */
export type NoticeListener = (event: ServerEvent, notice: JSONRPCNotification, personId?: string) => void;

/** Turns the registry's events into notices. Returns the function that ends the watch. */
export function watchChanges({ registry, settings }: McpParts, listener: NoticeListener): () => void {
  let before = registry.catalogue;
  const rights = (): unknown[] => [settings().roles, settings().policy.rules];
  let rightsBefore = rights();
  const changed = (list: "tools" | "prompts" | "resources", personId?: string): void =>
    listener(
      { kind: `${list}_list_changed` },
      { jsonrpc: "2.0", method: `notifications/${list}/list_changed` },
      personId,
    );

  return registry.subscribe((event) => {
    if (event.type === "resourceUpdated") {
      const { uri, personId } = event;
      const notice = { jsonrpc: "2.0", method: "notifications/resources/updated", params: { uri } } as const;
      return listener({ kind: "resource_updated", uri }, notice, personId);
    }
    if (event.type === "listChanged") {
      for (const list of ["tools", "prompts", "resources"] as const) changed(list, event.personId);
      return;
    }
    const now = registry.catalogue;
    changed("tools");
    const haveRightsChanged = !isDeepStrictEqual(rightsBefore, rights());
    for (const list of ["prompts", "resources"] as const)
      if (haveRightsChanged || before.personalOffers.length > 0 || differ(before[list], now[list])) changed(list);
    [before, rightsBefore] = [now, rights()];
  });
}

function differ(before: readonly (Prompt | Resource)[], now: readonly (Prompt | Resource)[]): boolean {
  const isSame = ({ definition, reader }: Prompt | Resource, index: number): boolean =>
    before[index]?.definition === definition && before[index].reader.tier === reader.tier;
  return before.length !== now.length || !now.every(isSame);
}
