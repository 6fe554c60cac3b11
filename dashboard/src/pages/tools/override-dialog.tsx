import { type ReactNode, useState } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import { hitlModes, risks } from "../../../../src/model/gate.ts";
import { tiers } from "../../../../src/model/principal.ts";
import { invalidField, path, request } from "../../api/client.ts";
import { useChange, useRead } from "../../api/queries.ts";
import type { OverrideKeys, OverrideRecord } from "../../api/types.ts";
import { Dialog } from "../../ui/dialog.tsx";
import { Buttons, Field, type FieldReader, Form, Select, Submit } from "../../ui/form.tsx";
import { Problem } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";

interface Props {
  /** Absent for a new override. */
  pattern?: string;
  keys?: OverrideKeys;
  /** Gets the keys that changed, if any were saved. */
  onClose: (saved?: OverrideKeys) => void;
}

const unset = "No override";

const modeHints: Record<string, string> = {
  "": "With suspend the caller comes back for the result. With wait its call stays open for it.",
  none: "The tool asks for no approval, whatever its risk. Rules still apply.",
  suspend: "Needs approval. The caller is told so at once, and collects the result later.",
  wait: "Needs approval. The call stays open for up to 45 seconds to get the result; after that, the caller collects it later.",
};

/** It keeps the override as it was when it opened. If the gateway has another by the time of Save, nothing is saved. */
export function OverrideDialog({ pattern, keys = {}, onClose }: Props): ReactNode {
  const [opened, open] = useState({ pattern, keys });
  const overrides = useRead<OverrideRecord[]>("overrides");
  async function reopen(name: string): Promise<void> {
    const { data } = await overrides.refetch();
    open({ pattern: name, keys: data?.find((override) => override.pattern === name)?.keys ?? {} });
  }
  return (
    <Dialog
      title={opened.pattern ? `Override of ${escapeInvisible(opened.pattern)}` : "New override"}
      onClose={() => onClose()}
    >
      <OverrideForm key={JSON.stringify(opened)} {...opened} onClose={onClose} onReopen={reopen} />
    </Dialog>
  );
}

function OverrideForm({
  pattern,
  keys = {},
  onClose,
  onReopen,
}: Props & { onReopen: (pattern: string) => void }): ReactNode {
  const [mode, setMode] = useState<string>(keys.hitl_mode ?? "");
  const patternIn = (field: FieldReader): string => pattern ?? field("pattern").trim();
  async function save(field: FieldReader): Promise<void> {
    const changes = changesIn(field, keys);
    if (Object.keys({ ...keys, ...changes }).length === 0)
      throw new Error("Nothing is set, so there is nothing to save.");
    if (Object.keys(changes).length > 0) {
      const all = await request<OverrideRecord[]>("PATCH", path`overrides/${patternIn(field)}`, {
        ...changes,
        expected: keys,
      });
      toast(savedMessage(all.find((override) => override.pattern === patternIn(field))));
    }
    onClose(changes);
  }
  const change = useChange(save, "overrides", "tools");
  const initial = (value: unknown): { defaultValue: string } => ({ defaultValue: String(value ?? "") });
  return (
    <Form onSubmit={change.mutate} error={change.error}>
      {pattern === undefined && (
        <Field label="Tool or glob" hint="A dotted name, or a glob such as github.delete_*">
          <input name="pattern" required className="name" autoComplete="off" />
        </Field>
      )}
      <div className="fields three wraps">
        <Field label="Tier">
          <Select name="tier" blank={unset} options={tiers} {...initial(keys.tier)} />
        </Field>
        <Field label="Risk" hint="High asks for approval.">
          <Select name="risk" blank={unset} options={risks} {...initial(keys.risk)} />
        </Field>
        <Field label="Served">
          <Select
            name="enabled"
            blank={unset}
            options={[
              ["true", "Enabled"],
              ["false", "Disabled"],
            ]}
            {...initial(keys.enabled)}
          />
        </Field>
      </div>
      <Field label="Approval mode" hint={modeHints[mode]}>
        <Select
          name="hitl_mode"
          blank={unset}
          options={hitlModes}
          value={mode}
          onChange={({ target }) => setMode(target.value)}
        />
      </Field>
      <Field
        label="Ask for approval when"
        hint="CEL, such as args.amount > 100. Under a tool's own name, other calls then run without approval, even at high risk. Under a glob, it only adds a gate."
      >
        <textarea name="when" rows={1} className="name" spellCheck={false} {...initial(keys.when)} />
      </Field>
      <Field label="Description" hint="Replaces what the model reads.">
        <textarea name="description" rows={2} {...initial(keys.description)} />
      </Field>
      <Field label="Result projection" hint="JMESPath that trims each result, such as items[].{id: id, title: title}">
        <textarea name="select" rows={1} className="name" spellCheck={false} {...initial(keys.select)} />
      </Field>
      <div className="fields three wraps">
        <Field label="Timeout (s)">
          <input name="timeout_s" type="number" min={0} step="any" {...initial(keys.timeout_s)} />
        </Field>
        <Field label="Call limit" path="rate_limit.calls">
          <input name="calls" type="number" min={1} {...initial(keys.rate_limit?.calls)} />
        </Field>
        <Field label="Window (s)" path="rate_limit.per_s">
          <input name="per_s" type="number" min={0} step="any" placeholder="60" {...initial(keys.rate_limit?.per_s)} />
        </Field>
      </div>
      <Problem error={change.error} />
      {change.error?.status === 409 && (
        <button type="button" onClick={() => change.variables && onReopen(patternIn(change.variables))}>
          Open the current override
        </button>
      )}
      <Buttons onCancel={() => onClose()}>
        <Submit of={change}>Save</Submit>
      </Buttons>
    </Form>
  );
}

/** A warning where the override does less than it reads. */
function savedMessage(saved?: OverrideRecord): string | Error {
  if (saved?.matches === 0) return new Error("Saved, but it matches no tool at present.");
  if (saved?.exempt) return new Error(`Saved, but ${saved.exempt.join(", ")} can still run without approval.`);
  return "Saved to the config file.";
}

/** Only what differs is sent, so that the file keeps its own spelling of the rest, variables and all. */
function changesIn(field: FieldReader, before: OverrideKeys): OverrideKeys {
  if (field("per_s") && !field("calls"))
    throw invalidField("rate_limit.calls", "A window needs a limit. Give one, or empty the window.");
  const texts = ["tier", "risk", "hitl_mode", "when", "description", "select"].map((key) => [key, field(key) || null]);
  const after: OverrideKeys = {
    ...Object.fromEntries(texts),
    enabled: field("enabled") ? field("enabled") === "true" : null,
    timeout_s: field("timeout_s") ? Number(field("timeout_s")) : null,
    rate_limit: field("calls") ? { calls: Number(field("calls")), per_s: Number(field("per_s") || 60) } : null,
  };
  const was = new Map(Object.entries(before));
  return Object.fromEntries(
    Object.entries(after).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(was.get(key) ?? null)),
  );
}
