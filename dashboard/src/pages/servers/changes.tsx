import { type ReactNode, useState } from "react";
import { path, request } from "../../api/client.ts";
import { useChange } from "../../api/queries.ts";
import type { ChangeRow } from "../../api/types.ts";
import { Badge } from "../../ui/badge.tsx";
import { Form, Submit } from "../../ui/form.tsx";
import { counted } from "../../ui/format.ts";
import { SideBySide } from "../../ui/side-by-side.tsx";
import { Notice, Problem } from "../../ui/states.tsx";
import { Steady } from "../../ui/steady.tsx";
import { Name } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";

/** What a server's tools were when pinned, beside what they are. It accepts only the changes that it shows, and shows newer ones only when asked. */
export function Changes({ server, latest }: { server: string; latest: ChangeRow[] }): ReactNode {
  const [changes, setChanges] = useState(latest);
  const isOutdated = JSON.stringify(changes) !== JSON.stringify(latest);
  const accept = useChange(
    () =>
      request("POST", path`servers/${server}/accept`, { changes }).then(() =>
        toast(`Accepted the changes of ${server}.`),
      ),
    "servers",
    "tools",
  );
  return (
    <Form onSubmit={() => accept.mutate()}>
      <h3>Changed since it was pinned, and held back: {counted(changes.length, "tool")}</h3>
      {changes.map(({ tool, change, difference }) => {
        const side = (sign: string): string =>
          difference
            .split("\n")
            .flatMap((line) => (line.startsWith(sign) ? line.slice(2) : []))
            .join("\n");
        return (
          <div key={tool} className="value">
            <div className="value-head">
              <Name>{tool}</Name> <Badge tone="warn">{change}</Badge>
            </div>
            <SideBySide before={side("-")} after={side("+")} titles={["Pinned", "Now"]} />
          </div>
        );
      })}
      <Problem error={accept.error} />
      {isOutdated ? (
        <Notice tone="warn">
          Its tools have changed again.{" "}
          <button type="button" className="link" onClick={() => setChanges(latest)}>
            Show the latest changes
          </button>
        </Notice>
      ) : (
        <Steady isNew>
          <div className="row">
            <Submit of={accept}>Accept changes</Submit>
            <span className="muted small">Read them first: a model obeys what a description says.</span>
          </div>
        </Steady>
      )}
    </Form>
  );
}
