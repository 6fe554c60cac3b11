import {
  ChartColumn,
  History,
  Inbox,
  KeyRound,
  Link2,
  type LucideIcon,
  Scale,
  ScrollText,
  Server,
  Users,
  Wrench,
} from "lucide-react";
import type { Ability } from "../../../src/model/roles.ts";

interface Section {
  title: string;
  Icon: LucideIcon;
  /** The first steps of its pages' paths. Its link leads to the first of them. */
  paths: [string, ...string[]];
}

export const sections: Section[] = [
  { title: "Approvals", Icon: Inbox, paths: ["approvals"] },
  { title: "Overview", Icon: ChartColumn, paths: ["overview"] },
  { title: "Tools", Icon: Wrench, paths: ["tools", "overrides"] },
  { title: "Policy", Icon: Scale, paths: ["policy", "destinations"] },
  { title: "Connections", Icon: Link2, paths: ["connections"] },
  { title: "MCP servers", Icon: Server, paths: ["servers"] },
  { title: "People", Icon: Users, paths: ["people"] },
  { title: "Tokens", Icon: KeyRound, paths: ["tokens"] },
  { title: "Calls", Icon: ScrollText, paths: ["calls", "runs"] },
  { title: "Events", Icon: History, paths: ["events"] },
];

/** The abilities that open a page, by the first step of its path. One is enough, and other pages are for everyone. */
const needs = new Map<string, Ability[]>([
  ["overview", ["audit", "manage"]],
  ["overrides", ["manage"]],
  ["policy", ["audit", "manage"]],
  ["destinations", ["audit", "manage"]],
  ["servers", ["manage"]],
  ["people", ["manage"]],
  ["tokens", ["manage"]],
  ["events", ["audit", "manage"]],
]);

/** The abilities of which the operator would need one to open this page. Undefined if they may open it. */
export function missingAbilities(step: string, can: readonly Ability[]): Ability[] | undefined {
  // The router ignores case.
  const needed = needs.get(step.toLowerCase());
  return needed?.some((ability) => can.includes(ability)) ? undefined : needed;
}

/** Where an operator lands after signing in. */
export function homeOf(can: readonly Ability[]): string {
  if (can.includes("approve")) return "/approvals";
  return can.length > 0 ? "/overview" : "/account";
}
