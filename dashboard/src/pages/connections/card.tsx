import { Plug, Unplug } from "lucide-react";
import { type ReactNode, useState } from "react";
import { path, request } from "../../api/client.ts";
import { useChange } from "../../api/queries.ts";
import type { Connection } from "../../api/types.ts";
import { Badge } from "../../ui/badge.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Buttons, Field, type FieldReader, Form, Submit } from "../../ui/form.tsx";
import { Notice, Problem } from "../../ui/states.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { Time, TimeOrNever } from "../../ui/time.tsx";

const refreshes = ["me", "connections", "tools"];

const howItConnects: Record<Connection["kind"], string> = {
  oauth: "You sign in there, and allow this gateway.",
  fields: "You paste a credential of your own.",
  token_exchange: "It uses your sign-in to this gateway.",
  none: "You get a process of your own. It needs no credential.",
};

export function StateBadge({ state }: Pick<Connection, "state">): ReactNode {
  if (state === "connected") return <Badge tone="good">connected</Badge>;
  return state === "expired" ? <Badge tone="warn">expired</Badge> : <Badge>not connected</Badge>;
}

export function ConnectionCard({ connection }: { connection: Connection }): ReactNode {
  const { source, kind, state, connected_at: connectedAt, last_used_at: usedAt, connect_url: url } = connection;
  const [dialog, setDialog] = useState<"fields" | "disconnect">();
  const close = (): void => setDialog(undefined);
  const test = useChange(
    () => request<{ ok: boolean; message: string }>("POST", path`me/connections/${source}/test`),
    "me",
  );
  const [verb, style] = state === "connected" ? ["Connect again", ""] : ["Connect", "primary"];
  return (
    <article className="card stack" aria-label={source}>
      <div className="card-head">
        <div className="stack tight">
          <h2 className="row">
            <Name>{source}</Name> <StateBadge state={state} />
          </h2>
          <p className="muted small">
            {connectedAt ? (
              <>
                Connected <Time>{connectedAt}</Time>. Last used: <TimeOrNever at={usedAt} />.
              </>
            ) : (
              howItConnects[kind]
            )}
          </p>
        </div>
        <div className="row">
          {kind === "fields" ? (
            <button type="button" className={style} onClick={() => setDialog("fields")}>
              {verb}
            </button>
          ) : (
            url && (
              <a className={`button ${style}`} href={url}>
                {verb}
              </a>
            )
          )}
          {state === "connected" && (
            <button type="button" disabled={test.isPending} aria-busy={test.isPending} onClick={() => test.mutate()}>
              <Plug /> Test
            </button>
          )}
          {connectedAt && (
            <button type="button" onClick={() => setDialog("disconnect")}>
              <Unplug /> Disconnect
            </button>
          )}
        </div>
      </div>
      {state === "expired" && <Notice tone="warn">This account no longer works here. Connect it again.</Notice>}
      <div className="stack" aria-live="polite">
        <Problem error={test.error} />
        {test.data && (state === "connected" || !test.data.ok) && (
          <Notice tone={test.data.ok ? "good" : "bad"}>
            <Text>{test.data.message}</Text>
          </Notice>
        )}
      </div>
      {dialog === "fields" && <FieldsDialog connection={connection} onClose={close} />}
      {dialog === "disconnect" && (
        <Confirm
          title={`Disconnect ${source}?`}
          verb="Disconnect"
          action={() => request("DELETE", path`me/connections/${source}`)}
          refreshes={refreshes}
          onClose={close}
        >
          The gateway deletes your credential, and your agents cannot use {source} until you connect it again.
        </Confirm>
      )}
    </article>
  );
}

function FieldsDialog({ connection, onClose }: { connection: Connection; onClose: () => void }): ReactNode {
  const { source, fields } = connection;
  async function save(field: FieldReader): Promise<void> {
    const values = Object.fromEntries(fields.map(({ name }) => [name, field(name)]));
    await request("PUT", path`me/connections/${source}`, { fields: values });
    onClose();
  }
  const change = useChange(save, ...refreshes);
  return (
    <Dialog title={`Connect ${source}`} onClose={onClose}>
      <Form onSubmit={change.mutate} error={change.error}>
        {fields.map(({ name, label, secret }) => (
          <Field key={name} label={label}>
            <input name={name} type={secret ? "password" : "text"} required autoComplete="off" spellCheck={false} />
          </Field>
        ))}
        <Problem error={change.error} />
        <Buttons onCancel={onClose}>
          <Submit of={change}>Connect</Submit>
        </Buttons>
      </Form>
    </Dialog>
  );
}
