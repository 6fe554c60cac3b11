import { Command } from "commander";
import { noteStart } from "../lib/command-line.ts";
import { version } from "../package.ts";
import { agentChat } from "./commands/agent/chat.ts";
import { agentRun } from "./commands/agent/run.ts";
import { approvalsApprove } from "./commands/approvals/approve.ts";
import { approvalsList } from "./commands/approvals/list.ts";
import { approvalsReject } from "./commands/approvals/reject.ts";
import { approvalsShow } from "./commands/approvals/show.ts";
import { call } from "./commands/call.ts";
import { callsExport } from "./commands/calls/export.ts";
import { callsList } from "./commands/calls/list.ts";
import { callsShow } from "./commands/calls/show.ts";
import { connect } from "./commands/connect.ts";
import { connectionCommands } from "./commands/connections/connections.ts";
import { dashboard } from "./commands/dashboard.ts";
import { destinationsForget } from "./commands/destinations/forget.ts";
import { destinationsList } from "./commands/destinations/list.ts";
import { doctor } from "./commands/doctor.ts";
import { eventsExport } from "./commands/events/export.ts";
import { eventsList } from "./commands/events/list.ts";
import { grantsList } from "./commands/grants/list.ts";
import { grantsRevoke } from "./commands/grants/revoke.ts";
import { init } from "./commands/init.ts";
import { mcpServe } from "./commands/mcp/serve.ts";
import { serverCommands } from "./commands/mcp/servers.ts";
import { peopleCommands } from "./commands/people/people.ts";
import { policyCheck } from "./commands/policy/check.ts";
import { policyReplay } from "./commands/policy/replay.ts";
import { policyTest } from "./commands/policy/test.ts";
import { serve } from "./commands/serve.ts";
import { storeBackup } from "./commands/store/backup.ts";
import { storeCopy } from "./commands/store/copy.ts";
import { storeRotateKey } from "./commands/store/rotate-key.ts";
import { tokensCreate } from "./commands/tokens/create.ts";
import { tokensList } from "./commands/tokens/list.ts";
import { tokensRevoke } from "./commands/tokens/revoke.ts";
import { tokensRotate } from "./commands/tokens/rotate.ts";
import { toolsList } from "./commands/tools/list.ts";
import { toolsShow } from "./commands/tools/show.ts";

export function program(): Command {
  const root = group("toolkeep", "One guarded gateway between AI agents and your systems.", [
    init,
    serve,
    dashboard,
    connect,
    doctor,
    call,
    group("agent", "talk to the agent", [agentRun, agentChat]),
    group("tools", "see the tools", [toolsList, toolsShow]),
    group("mcp", "serve MCP on stdio, and manage other MCP servers", [mcpServe, ...serverCommands]),
    group("tokens", "manage callers' and operators' tokens", [tokensCreate, tokensList, tokensRotate, tokensRevoke]),
    group("people", "manage the people who sign in or own tokens", peopleCommands),
    group("connections", "manage people's own upstream accounts", connectionCommands),
    group("policy", "try, test and replay the rules, without running a tool", [policyCheck, policyTest, policyReplay]),
    group("approvals", "decide on gated calls", [approvalsList, approvalsShow, approvalsApprove, approvalsReject]),
    group("grants", "see and revoke what approvers have allowed in advance", [grantsList, grantsRevoke]),
    group("destinations", "see and forget where callers may send things", [destinationsList, destinationsForget]),
    group("calls", "read the audit trail", [callsList, callsShow, callsExport]),
    group("events", "read the trail of administrative acts", [eventsList, eventsExport]),
    group("store", "back up, move or re-encrypt the store", [storeBackup, storeCopy, storeRotateKey]),
  ]);
  root.hook("preAction", noteHowStarted);
  return configure(root.version(version).option("--config <path>", "the config file", "./toolkeep.yaml"));
}

function noteHowStarted(root: Command): void {
  // `npx` and `npm start` put the program on the path for this process alone.
  const isByNpm = process.env.npm_lifecycle_script?.includes("toolkeep");
  noteStart({
    program: isByNpm ? "npx toolkeep" : "toolkeep",
    config: root.getOptionValueSource("config") === "default" ? undefined : root.opts().config,
  });
}

function group(name: string, description: string, commands: readonly Command[]): Command {
  return commands.reduce((parent, command) => parent.addCommand(command), new Command(name).description(description));
}

/** Wrong usage throws, so that `main` can exit with 2. */
function configure(command: Command): Command {
  for (const child of command.commands) configure(child);
  return command
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the usage.");
}
