import { type ReactNode, useState } from "react";
import { path, request } from "../../api/client.ts";
import { useChange, useStatus } from "../../api/queries.ts";
import type { ShownServer } from "../../api/types.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Buttons, Check, Field, type FieldReader, Form, Select, Submit } from "../../ui/form.tsx";
import { Notice, Problem, Warnings } from "../../ui/states.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import { changesIn, flagDefaults } from "./entry.ts";
import { codeInput, ServerFields } from "./fields.tsx";

const kinds = [
  ["stdio", "Program (stdio)"],
  ["remote", "Remote (HTTP)"],
] as const;

const flags = [
  { name: "enabled", label: "Enabled", hint: "Otherwise it stays in the config, and serves no tool." },
  { name: "pin", label: "Pin its tools", hint: "A changed or new tool is held back until you accept it." },
  {
    name: "trust_annotations",
    label: "Trust its read-only hints",
    hint: "Otherwise every tool of it needs tier read_write.",
  },
] as const;

interface Props {
  /** The entry as it was when the dialog opened. Absent for a new server. */
  server?: ShownServer;
  onSaved?: () => void;
  onClose: () => void;
}

export function ServerDialog({ server, onSaved, onClose }: Props): ReactNode {
  const { can_add_stdio: canStart } = useStatus();
  const keys = server?.keys ?? {};
  const [kind, setKind] = useState((server ? keys.url === undefined : canStart) ? "stdio" : "remote");
  const shownFlags = flags.filter(({ name }) => (server ? !server.other_keys.includes(name) : name !== "enabled"));

  async function save(field: FieldReader): Promise<string[]> {
    const changes = changesIn(
      field,
      keys,
      shownFlags.map(({ name }) => name),
    );
    const { name, warnings } = await (server
      ? request<Saved>("PATCH", path`servers/${server.name}`, {
          ...changes,
          expected: server.revision,
          send_secrets: field("send_secrets") !== "",
        })
      : request<Saved>("POST", "servers", { name: field("name").trim(), ...changes }));
    toast(server ? `Saved ${name} to the config file.` : `Added ${name} to the config file.`);
    onSaved?.();
    if (warnings.length === 0) onClose();
    return warnings;
  }
  const change = useChange(save, "servers", "tools");
  const question = change.error?.detail?.send_secrets?.[0];

  if (change.data?.length) {
    return (
      <Dialog title={server ? "The server is saved" : "The server is added"} onClose={onClose}>
        <Warnings of={change.data} />
        <button type="button" onClick={onClose}>
          Done
        </button>
      </Dialog>
    );
  }
  return (
    <Dialog title={server ? `Edit ${server.name}` : "Add an MCP server"} onClose={onClose}>
      <Form onSubmit={change.mutate} error={change.error}>
        {!server && (
          <div className="fields">
            <Field label="Name" hint="Each of its tools begins with this.">
              <input name="name" required placeholder="github" {...codeInput} />
            </Field>
            <Field
              label="Kind"
              hint={canStart ? undefined : "Programs cannot be added from here: see dashboard.allow_stdio."}
            >
              <Select
                options={kinds.slice(canStart ? 0 : 1)}
                value={kind}
                onChange={({ target }) => setKind(target.value)}
              />
            </Field>
          </div>
        )}
        <ServerFields key={kind} isProgram={kind === "stdio"} keys={keys} />
        {shownFlags.map((flag) => (
          <Check key={flag.name} {...flag} defaultChecked={keys[flag.name] ?? flagDefaults[flag.name]} />
        ))}
        {server && server.other_keys.length > 0 && (
          <p className="muted small">
            These stay as the config file has them: <Name>{server.other_keys.join(", ")}</Name>.
          </p>
        )}
        {question ? (
          <div className="stack" role="alert">
            <Notice tone="warn">
              <Text>{question}</Text> Replace them, or tick the box and save again.
            </Notice>
            <Check name="send_secrets" autoFocus label="Send the stored values there" />
          </div>
        ) : (
          <Problem error={change.error} />
        )}
        <Buttons onCancel={onClose}>
          <Submit of={change}>{server ? "Save" : "Add"}</Submit>
        </Buttons>
      </Form>
    </Dialog>
  );
}

interface Saved {
  name: string;
  warnings: string[];
}
