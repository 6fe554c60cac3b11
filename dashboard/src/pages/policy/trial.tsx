import { type ReactNode, useId } from "react";
import { tiers } from "../../../../src/model/principal.ts";
import { invalidField, request } from "../../api/client.ts";
import { useChange, useRead } from "../../api/queries.ts";
import type { ToolRow, Verdict } from "../../api/types.ts";
import { parsed } from "../../ui/arguments/fields.ts";
import { Field, type FieldReader, Form, Select, Submit } from "../../ui/form.tsx";
import { Facts, Panel } from "../../ui/page.tsx";
import { Notice, Problem } from "../../ui/states.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { approversOf, EffectBadge } from "./effect.tsx";

export interface RulesProps {
  /** The draft to decide by, in place of the rules in force. */
  draft: string | undefined;
  /** The text of whichever rules decide. An answer is shown only while this stays the same. */
  rules: string;
}

export function TrialPanel({ draft, rules }: RulesProps): ReactNode {
  const tools = useRead<ToolRow[]>("tools").data ?? [];
  const names = useId();
  const check = useChange(async (field: FieldReader) => {
    const verdict = await request<Verdict>("POST", "policy/check", {
      tool: field("tool").trim(),
      arguments: argumentsIn(field("arguments")),
      roles: field("roles").match(/[^\s,]+/g) ?? undefined,
      tier: field("tier") || undefined,
      yaml: draft,
    });
    return { verdict, rules };
  });
  return (
    <Panel title={draft === undefined ? "Try a call" : "Try a call with the draft"}>
      <Form onSubmit={check.mutate} onChange={check.reset} error={check.error}>
        <div className="fields three wraps">
          <Field label="Tool">
            <input name="tool" required className="name" autoComplete="off" list={names} />
          </Field>
          <Field label="The caller's roles" hint="Separated by commas.">
            <input name="roles" autoComplete="off" />
          </Field>
          <Field label="The caller's tier">
            <Select name="tier" blank="Default" options={tiers} />
          </Field>
        </div>
        <datalist id={names}>
          {tools.map(({ name }) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        <Field label="Arguments as JSON">
          <textarea name="arguments" className="name" rows={3} spellCheck={false} placeholder='{"amount": 20000}' />
        </Field>
        <Problem error={check.error} />
        <div className="row">
          <Submit of={check}>Check</Submit>
          <span className="muted small">Nothing runs.</span>
        </div>
      </Form>
      <div className="stack" aria-live="polite">
        {check.data?.rules === rules && <VerdictView verdict={check.data.verdict} />}
      </div>
    </Panel>
  );
}

function argumentsIn(text: string): unknown {
  const args = text.trim() ? parsed(text, "", true) : undefined;
  if (typeof args === "string") throw invalidField("arguments", 'This must be a JSON object, such as {"id": 7}.');
  return args;
}

function VerdictView({ verdict: { effect, rules, message, gates, notes } }: { verdict: Verdict }): ReactNode {
  const needs = gates.map((gate) => `${gate.rule}: ${approversOf(gate)}`).join("\n");
  return (
    <>
      <Facts
        of={{
          Effect: <EffectBadge effect={effect} />,
          "Decided by": rules.length > 0 && <Name>{rules.join(", ")}</Name>,
          Needs: needs && <Text>{needs}</Text>,
          "The caller is told": message && <Text>{message}</Text>,
        }}
      />
      {notes.map((note) => (
        <Notice key={note} tone="info">
          <Text>{note}</Text>
        </Notice>
      ))}
    </>
  );
}
