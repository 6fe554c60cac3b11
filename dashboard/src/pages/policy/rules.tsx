import { Pencil, Scale } from "lucide-react";
import type { ReactNode } from "react";
import { type ApiError, invalidField, request } from "../../api/client.ts";
import { useChange } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { PolicyRecord } from "../../api/types.ts";
import { Field, Form, Submit } from "../../ui/form.tsx";
import { Panel } from "../../ui/page.tsx";
import { Empty, Problem } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Name, Text } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import { approversOf, EffectBadge } from "./effect.tsx";

/** Rules that are not saved yet. `expected` is the text that they were made from. */
export interface RulesDraft {
  yaml: string;
  expected: string;
}

interface Props {
  policy: PolicyRecord;
  draft: RulesDraft | undefined;
  onDraft: (draft: RulesDraft | undefined) => void;
}

const example = `- name: big-refunds
  tools: [billing.refund]
  when: args.amount > 10000
  effect: approve`;

export function RulesPanel({ policy, draft, onDraft }: Props): ReactNode {
  const can = useCan();
  const { rules, yaml, editable } = policy;
  const maySave = can.manage && editable;
  if (draft) return <DraftPanel draft={draft} onDraft={onDraft} maySave={maySave} />;
  const edit = (
    <button type="button" onClick={() => onDraft({ yaml, expected: yaml })}>
      <Pencil /> {maySave ? "Edit" : "Try a draft"}
    </button>
  );
  return (
    <Panel title="Rules in force" isFlush aside={edit}>
      {rules.length === 0 ? (
        <Empty title="There are no rules" Icon={Scale}>
          A rule denies some calls, or says who must approve them.
        </Empty>
      ) : (
        <Table
          label="Rules in force"
          rows={rules}
          keyOf={({ name }) => name}
          columns={[
            {
              title: "Rule",
              kind: "list",
              cell: ({ name, message }) => (
                <div className="stack tight">
                  <strong className="title">
                    <Text>{name}</Text>
                  </strong>
                  {message && (
                    <span className="muted small">
                      <Text>{message}</Text>
                    </span>
                  )}
                </div>
              ),
            },
            { title: "Tools", kind: "list", needsTitle: true, cell: ({ tools }) => <Name>{tools.join(", ")}</Name> },
            {
              title: "When",
              kind: "list",
              needsTitle: true,
              cell: ({ when }) => (when ? <Name>{when}</Name> : "always"),
            },
            {
              title: "Effect",
              kind: "list",
              cell: (rule) => (
                <>
                  <EffectBadge effect={rule.effect} /> {rule.effect === "approve" && approversOf(rule)}
                </>
              ),
            },
          ]}
        />
      )}
    </Panel>
  );
}

function DraftPanel({
  draft,
  onDraft,
  maySave,
}: Pick<Props, "onDraft"> & { draft: RulesDraft; maySave: boolean }): ReactNode {
  async function save(): Promise<void> {
    await request("PUT", "policy", draft).catch(withLineNumbers);
    onDraft(undefined);
    toast("The rules are saved, and in force.");
  }
  const change = useChange(save, "policy", "tools");
  return (
    <Panel title="Draft of the rules">
      <Form onSubmit={() => change.mutate()} error={change.error}>
        <Field
          label="policy.rules, as YAML"
          path="yaml"
          hint="The draft changes nothing yet. Try a call or replay the trail with it below."
        >
          <textarea
            className="name"
            rows={Math.min(30, Math.max(8, draft.yaml.split("\n").length + 1))}
            spellCheck={false}
            placeholder={example}
            value={draft.yaml}
            onChange={({ target }) => onDraft({ ...draft, yaml: target.value })}
          />
        </Field>
        <Problem error={change.error} />
        <div className="row buttons">
          {maySave && <Submit of={change}>Save and put in force</Submit>}
          <button type="button" onClick={() => onDraft(undefined)}>
            Discard the draft
          </button>
        </div>
      </Form>
    </Panel>
  );
}

/** The gateway begins each mistake in a draft as a compiler would: `rules:4:3 policy.rules[0].when: …`. */
function withLineNumbers(error: ApiError): never {
  if (!error.message.startsWith("rules:")) throw error;
  throw invalidField("yaml", error.message.replace(/^rules:(\d+):\d+ (policy\.rules\[\d+\](\.|: ))?/gm, "Line $1: "));
}
