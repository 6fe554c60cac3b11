import { type ReactElement, type ReactNode, useState } from "react";
import { escapeInvisible } from "../../../../src/lib/invisible.ts";
import { isJsonObject, type JsonObject } from "../../../../src/lib/json.ts";
import type { Descriptions } from "../../../../src/model/schema/descriptions.ts";
import { invalidField } from "../../api/client.ts";
import type { JsonSchema } from "../../api/types.ts";
import { Field, Form, Select } from "../form.tsx";
import { Notice, Problem } from "../states.tsx";
import { Name } from "../text.tsx";
import { DescriptionList } from "../value.tsx";
import { type ArgumentsDraft, changesBetween, emptyDraft, withChanges } from "./draft.ts";
import { type ArgumentField, fieldsOf, parsed, textOf, withEdits } from "./fields.ts";

interface Props {
  schema: JsonSchema;
  initial?: JsonObject;
  descriptions?: Descriptions;
  /** Where to keep what is typed, if it must outlive the form. */
  draft?: [ArgumentsDraft | undefined, (draft: ArgumentsDraft | undefined) => void];
  /** Why the gateway refused them. */
  refusal?: Error | null;
  onSubmit: (args: JsonObject) => void;
  /** What follows the fields, with the submit button. */
  children: ReactNode;
}

/** A tool's arguments as a form, or as JSON. The gateway does the validating. */
export function ArgumentsForm({
  schema,
  initial = {},
  descriptions = {},
  draft: kept,
  refusal,
  onSubmit,
  children,
}: Props): ReactNode {
  const own = useState<ArgumentsDraft>();
  const [draft = emptyDraft, setDraft] = kept ?? own;
  const base = withChanges(initial, draft.changes);
  const edits = new Map(draft.edits);
  const { json } = draft;
  const [error, setError] = useState<Error>();
  const fields = fieldsOf(schema, base);

  function withEdit(args: JsonObject, field: ArgumentField): JsonObject {
    try {
      return withEdits(args, [field], edits);
    } catch (thrown) {
      throw invalidField(field.name, field.kind === "number" ? "This must be a number." : (thrown as Error).message);
    }
  }

  function withArguments(next: (args: JsonObject) => void): void {
    try {
      const args = json === undefined ? fields.reduce(withEdit, base) : parsed(json, "The text");
      if (!isJsonObject(args)) throw new Error('The arguments must be a JSON object, such as {"id": 7}.');
      setError(undefined);
      next(args);
    } catch (thrown) {
      setError(thrown as Error);
    }
  }

  function switchMode(args: JsonObject): void {
    const text = json === undefined ? JSON.stringify(args, null, 2) : undefined;
    setDraft({ ...draft, changes: changesBetween(initial, args), edits: [], json: text });
  }

  return (
    <Form onSubmit={() => withArguments(onSubmit)} error={error ?? refusal}>
      {draft.isPartial && (
        <Notice tone="warn">
          Your change to an argument with a redacted value was not kept when the page was left. Make it again.
        </Notice>
      )}
      {json !== undefined ? (
        <Field label="Arguments as JSON">
          <textarea
            className="name"
            rows={6}
            spellCheck={false}
            value={json}
            onChange={({ target }) => setDraft({ ...draft, json: target.value })}
          />
        </Field>
      ) : (
        fields.map((field) => (
          <Field
            key={field.name}
            label={
              <>
                <Name>{field.name}</Name> <small>{field.isRequired ? `${field.type}, required` : field.type}</small>
              </>
            }
            hint={hintOf(field, descriptions)}
            path={field.name}
          >
            {controlFor(
              field,
              edits.get(field.name) ?? textOf(field, Object.hasOwn(base, field.name) ? base[field.name] : undefined),
              (text) => setDraft({ ...draft, edits: [...new Map(edits).set(field.name, text)] }),
            )}
          </Field>
        ))
      )}
      {json !== undefined && <DescriptionList of={descriptions} />}
      <p className="muted small row">
        {fields.length === 0 && json === undefined && "Its schema names no arguments. "}
        <button type="button" className="link" onClick={() => withArguments(switchMode)}>
          {json === undefined ? "Edit as JSON" : "Edit as a form"}
        </button>
        {kept?.[0] && (
          <button type="button" className="link" onClick={() => setDraft(undefined)}>
            Undo my changes
          </button>
        )}
      </p>
      <Problem error={error} />
      {children}
    </Form>
  );
}

function controlFor(
  { kind, choices }: ArgumentField,
  value: string,
  change: (text: string) => void,
): ReactElement<object> {
  const bound = { value, onChange: ({ target }: { target: { value: string } }) => change(target.value) };
  if (kind === "number" || kind === "id") return <input {...bound} autoComplete="off" />;
  if (kind === "choice") {
    return (
      <Select
        {...bound}
        blank="(not given)"
        options={choices.map((json) => [json, escapeInvisible(String(JSON.parse(json)))] as const)}
      />
    );
  }
  return (
    <textarea
      {...bound}
      rows={1}
      {...(kind === "json" && { className: "name", placeholder: "JSON", spellCheck: false })}
    />
  );
}

/** The field's own description, and a line for each value inside it. */
function hintOf({ name, description }: ArgumentField, descriptions: Descriptions): string {
  const lines = Object.entries(descriptions).flatMap(([path, text]) => {
    if (path === name) return description.includes(text) ? [] : text;
    return path.startsWith(`${name}.`) ? `${path}: ${text}` : [];
  });
  return [description, ...lines].filter(Boolean).join("\n");
}
