import { Plus, Server as ServerIcon } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useRead, useStatus } from "../../api/queries.ts";
import type { Server } from "../../api/types.ts";
import { Command } from "../../ui/command.tsx";
import { Page } from "../../ui/page.tsx";
import { Empty, Loaded, NoConfigFile } from "../../ui/states.tsx";
import { ServerCard } from "./card.tsx";
import { ServerDialog } from "./dialog.tsx";

export function ServersPage(): ReactNode {
  const query = useRead<Server[]>("servers", { everySeconds: 3 });
  const { can_edit_config: canEdit } = useStatus();
  const [isAdding, setAdding] = useState(false);
  return (
    <Page
      title="MCP servers"
      lead="Other servers whose tools pass through this gateway. Changes go to the config file."
      actions={
        canEdit && (
          <button type="button" className="primary" onClick={() => setAdding(true)}>
            <Plus /> Add server
          </button>
        )
      }
    >
      {!canEdit && <NoConfigFile />}
      <Loaded query={query}>
        {(servers) =>
          servers.length === 0 ? (
            <Empty title="There are no MCP servers yet" Icon={ServerIcon}>
              <p>
                Add one here, or bring in a client's with <Command>mcp import FILE</Command>.
              </p>
            </Empty>
          ) : (
            servers.map((server) => <ServerCard key={server.name} server={server} />)
          )
        }
      </Loaded>
      {isAdding && <ServerDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
