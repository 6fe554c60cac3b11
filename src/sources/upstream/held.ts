import { commandLine, publicCommandLine } from "../../lib/command-line.ts";
import { escapeInvisible } from "../../lib/invisible.ts";
import type { HeldToolsNotice } from "../../model/notice.ts";
import { changeRows, differenceOf } from "./difference.ts";
import { clipped } from "./errors.ts";
import type { Pins, ToolChange } from "./pins.ts";
import type { Upstream } from "./upstream.ts";

/** The most changes, or other problems, that are logged or announced for one list. */
export const maxWarnings = 20;

export function isPinned({ settings }: Upstream): boolean {
  return settings.pin !== false;
}

/** Why each tool is held back, by its server's name for it. The caller may be a model, so no new definition is quoted. */
export function holdReasons(upstream: Upstream, changes: readonly ToolChange[]): Map<string, string> {
  const reasonFor = ({ before }: ToolChange): string => {
    const why = before ? "its server has changed its definition" : "it is new on its server";
    return `is held back, because ${why}. An operator can release it in the dashboard, or with \`${publicCommandLine(`mcp accept ${upstream.name}`)}\`.`;
  };
  return new Map(isPinned(upstream) ? changes.map((change) => [change.tool, reasonFor(change)]) : []);
}

/** The log's lines about a list: its changes with their differences, and its other problems. */
export function warningsOf(upstream: Upstream, changes: readonly ToolChange[], problems: readonly string[]): string[] {
  const { name } = upstream;
  const describe = (change: ToolChange): string => {
    const what = change.before ? "has changed since it was first seen or accepted" : "is new";
    const remedy = isPinned(upstream) ? "It is held back until" : "It is served; to end this warning, run";
    const tool = JSON.stringify(`${name}.${change.tool}`);
    return `${tool} ${what}. ${remedy} \`${commandLine(`mcp accept ${name}`)}\`.\n${clipped(differenceOf(change))}`;
  };
  return [
    ...changes.slice(0, maxWarnings).map(describe),
    ...problems.slice(0, maxWarnings).map((problem) => `${name}: ${problem}.`),
  ];
}

/** The same in a line, for the server's health. */
export function healthMessageOf(
  upstream: Upstream,
  changes: readonly ToolChange[],
  problems: readonly string[],
): string {
  const { name, secrets } = upstream;
  const names = changes.slice(0, 5).map(({ tool }) => escapeInvisible(tool.slice(0, 80)));
  const listed = [...names, ...(changes.length > names.length ? ["…"] : [])].join(", ");
  const changed = `${changes.length} changed or new ${isPinned(upstream) ? "held back" : "served"} (${listed}); see \`${commandLine(`mcp test ${name}`)}\`, then \`${commandLine(`mcp accept ${name}`)}\``;
  const messages = [...(changes.length > 0 ? [changed] : []), ...problems];
  return secrets.scrub([...messages.slice(0, 3), ...(messages.length > 3 ? ["…"] : [])].join("; "));
}

/** Tells the operators' channels of held tools. Never throws, so that they are still held back. The next listing retries. */
export async function announceHeld(upstream: Upstream, pins: Pick<Pins, "announce">): Promise<void> {
  const { name, noticeChannels, secrets, log } = upstream;
  const noticeOf = (changes: ToolChange[]): Omit<HeldToolsNotice, "id" | "url"> => ({
    server: name,
    count: changes.length,
    tools: changeRows(changes.slice(0, maxWarnings), secrets).map((row) => ({
      ...row,
      difference: clipped(row.difference),
    })),
    created_at: new Date().toISOString(),
  });
  await pins
    .announce(noticeChannels?.() ?? [], noticeOf)
    .catch((err: unknown) => log.warn({ err }, `The held tools of ${name} could not be announced.`));
}
