import { KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { abilities } from "../../../../src/model/roles.ts";
import { withQuery } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import type { RoleRecord, TokenRecord } from "../../api/types.ts";
import { useFilters } from "../../ui/filters.ts";
import { Page, Panel } from "../../ui/page.tsx";
import { SearchBox } from "../../ui/search.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { CreateToken } from "./create.tsx";
import { RotateToken } from "./rotate.tsx";
import { RevokeToken, TokenTable } from "./table.tsx";

const maxTokensWithoutSearch = 10;

export function TokensPage(): ReactNode {
  const query = useRead<TokenRecord[]>("tokens", { everySeconds: 30 });
  const roles = useRead<RoleRecord[]>("roles").data;
  const { can, person } = useStatus();
  const filters = useFilters();
  const [revoking, setRevoking] = useState<TokenRecord>();
  const [rotating, setRotating] = useState<TokenRecord>();
  /** Nobody gets the secret of an operator's token that can do more than they can. */
  function mayRotate(token: TokenRecord): boolean {
    if (token.kind === "caller" || can.length === abilities.length) return true;
    if (!token.roles) return token.owner_id === person?.id;
    const given = roles?.filter(({ name }) => token.roles?.includes(name)).flatMap((role) => role.can);
    return given?.every((ability) => can.includes(ability)) ?? false;
  }
  const actions = (token: TokenRecord): ReactNode => (
    <>
      {token.kind === "caller" && token.status === "active" && (
        <Link href={withQuery("/tools", { token: token.id })} className="button" aria-label={`Tools of ${token.name}`}>
          Tools
        </Link>
      )}
      {token.status === "active" && mayRotate(token) && (
        <button type="button" aria-label={`Rotate ${token.name}`} onClick={() => setRotating(token)}>
          Rotate
        </button>
      )}
      <button type="button" aria-label={`Revoke ${token.name}`} onClick={() => setRevoking(token)}>
        Revoke
      </button>
    </>
  );
  return (
    <Page
      title="Tokens"
      lead="A caller's token opens MCP. An operator's opens this dashboard. Neither opens the other."
      actions={
        <button type="button" className="primary" onClick={() => filters.set("new", "1")}>
          <Plus /> Create token
        </button>
      }
    >
      <Loaded query={query}>
        {(all) => {
          const words = filters.get("q").trim().toLowerCase();
          const tokens = all.filter((token) =>
            [token.name, token.owner, token.roles].join(" ").toLowerCase().includes(words),
          );
          const live = tokens.filter(({ status }) => status !== "revoked");
          const revoked = tokens.filter(({ status }) => status === "revoked").reverse();
          const callers = live.filter(({ kind }) => kind === "caller");
          const operators = live.filter(({ kind }) => kind === "operator");
          return (
            <>
              {(all.length > maxTokensWithoutSearch || filters.get("q")) && (
                <search className="filters">
                  <SearchBox filters={filters} label="Search tokens" placeholder="Search names, owners and roles" />
                </search>
              )}
              <Panel title="Callers" isFlush>
                {callers.length > 0 ? (
                  <TokenTable tokens={callers} actions={actions} />
                ) : words ? (
                  <Empty title="No caller's token matches" />
                ) : (
                  <Empty title="No client has a token yet" Icon={KeyRound}>
                    Give each client its own, so that it can be limited, audited and revoked alone.
                  </Empty>
                )}
              </Panel>
              {operators.length > 0 && (
                <Panel title="Operators" isFlush>
                  <TokenTable tokens={operators} actions={actions} />
                </Panel>
              )}
              {revoked.length > 0 && (
                <Panel title="Revoked" isFlush>
                  <TokenTable tokens={revoked} />
                </Panel>
              )}
            </>
          );
        }}
      </Loaded>
      {filters.get("new") && <CreateToken onClose={() => filters.set("new", "")} />}
      {rotating && <RotateToken token={rotating} onClose={() => setRotating(undefined)} />}
      {revoking && <RevokeToken token={revoking} onClose={() => setRevoking(undefined)} />}
    </Page>
  );
}
