import { Pencil, Plug, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Link } from "wouter";
import { path, request, withQuery } from "../../api/client.ts";
import { useChange, useStatus } from "../../api/queries.ts";
import type { Server, ServerReport, ShownServer } from "../../api/types.ts";
import { Badge, HealthBadge } from "../../ui/badge.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { capitalized, counted } from "../../ui/format.ts";
import { Notice, Problem } from "../../ui/states.tsx";
import { Block, Name, Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { Changes } from "./changes.tsx";
import { ServerDialog } from "./dialog.tsx";

export function ServerCard({ server }: { server: Server }): ReactNode {
  const { name, state, transport, target, tools, summary, message, changes } = server;
  const { can_edit_config: canEdit } = useStatus();
  const [isRemoving, setRemoving] = useState(false);
  const test = useChange(() => request<ServerReport>("POST", path`servers/${name}/test`), "servers");
  const edit = useChange(() => request<ShownServer>("GET", path`servers/${name}`));
  // A test's result is dropped once the server changes, unless the change only bears it out.
  const dropOutdatedTest = useEffectEvent((now: Pick<Server, "state" | "target" | "tools">) => {
    const report = test.data;
    if (report && (report.state !== now.state || report.target !== now.target || report.tools.length !== now.tools))
      test.reset();
  });
  useEffect(() => dropOutdatedTest({ state, target, tools }), [state, target, tools]);
  const stderr = test.data?.stderr ?? server.stderr;
  return (
    <article className="card stack" aria-label={name}>
      <div className="card-head">
        <div className="stack tight">
          <h2 className="row">
            <Name>{name}</Name> <HealthBadge state={state} /> {transport && <Badge>{transport}</Badge>}
          </h2>
          <p className="muted small">
            <Link href={withQuery("/tools", { source: name })}>
              {summary ? "Each person's own tools" : counted(tools, "tool")}
            </Link>
            {target && (
              <>
                {" "}
                from <Name>{target}</Name>
              </>
            )}
          </p>
          {summary && <p className="muted small">Here {summary}.</p>}
        </div>
        <div className="row">
          <button type="button" disabled={test.isPending} aria-busy={test.isPending} onClick={() => test.mutate()}>
            <Plug /> {test.status === "pending" ? "Testing…" : "Test"}
          </button>
          {canEdit && (
            <button type="button" onClick={() => edit.mutate()}>
              <Pencil /> Edit
            </button>
          )}
          {canEdit && (
            <button type="button" onClick={() => setRemoving(true)}>
              <Trash2 /> Remove
            </button>
          )}
        </div>
      </div>
      {message && (
        <Notice tone={state === "failing" ? "bad" : "warn"}>
          <Text>{/^(its?|the) /.test(message) ? capitalized(message) : message}</Text>
        </Notice>
      )}
      <div className="stack" aria-live="polite">
        <Problem error={test.error ?? edit.error} />
        {test.data && (
          <div className="stack tight">
            <Report report={test.data} />
            <small>
              Tested <Time>{new Date(test.submittedAt).toISOString()}</Time>.
            </small>
          </div>
        )}
      </div>
      {changes.length > 0 && <Changes server={name} latest={changes} />}
      {stderr && (
        <details open={state === "failing"}>
          <summary>
            {state === "ready" && !test.data?.stderr ? "Its stderr when it last failed" : "The end of its stderr"}
          </summary>
          <Block label={`The stderr of ${name}`}>{stderr}</Block>
        </details>
      )}
      {edit.data && <ServerDialog server={edit.data} onSaved={test.reset} onClose={edit.reset} />}
      {isRemoving && (
        <Confirm
          title={`Remove ${name}?`}
          verb="Remove"
          action={() => request("DELETE", path`servers/${name}`)}
          refreshes={["servers", "tools"]}
          onClose={() => setRemoving(false)}
        >
          Its entry leaves the config file, its tools stop being served, and its sign-in and pins are forgotten.
        </Confirm>
      )}
    </article>
  );
}

function Report({
  report: { state, summary, message, protocol, tools, resources, prompts },
}: {
  report: ServerReport;
}): ReactNode {
  if (state !== "ready") return <Problem error={new Error(`The test failed: ${message}`)} />;
  if (summary) {
    return (
      <Notice tone="good">It is ready for people, who each test their own account on the Connections page.</Notice>
    );
  }
  return (
    <Notice tone="good">
      Connected with protocol <Text>{protocol ?? "unknown"}</Text>. It offers {counted(tools.length, "tool")},{" "}
      {counted(resources.length, "resource")} and {counted(prompts.length, "prompt")}.
      <p className="small description">
        <Name>{tools.map(({ name }) => name).join(", ")}</Name>
      </p>
    </Notice>
  );
}
