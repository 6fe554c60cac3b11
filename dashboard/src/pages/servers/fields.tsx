import type { ReactNode } from "react";
import { redactedMarker } from "../../../../src/lib/secrets.ts";
import { useStatus } from "../../api/queries.ts";
import { Field, linesOf } from "../../ui/form.tsx";
import { fieldTexts, type Keys } from "./entry.ts";

export const codeInput = { className: "name", spellCheck: false, autoComplete: "off", autoCapitalize: "off" };

/** How a server is reached, and which of its tools are served. */
export function ServerFields({ isProgram, keys }: { isProgram: boolean; keys: Keys }): ReactNode {
  const { can_add_stdio: canStart } = useStatus();
  const texts = fieldTexts(keys);
  const control = (name: keyof typeof texts): object => ({ name, defaultValue: texts[name], ...codeInput });
  const hint = (name: keyof typeof texts, text: string): string =>
    texts[name].includes(redactedMarker) ? `${text} Leave ${redactedMarker} to keep a stored value.` : text;
  const aboutPairs = canStart ? "One a line. Write ${NAME} to take a secret from .env." : "One a line.";
  const fitsLines = JSON.stringify(linesOf(texts.args)) === JSON.stringify(keys.args ?? []);
  return (
    <>
      {isProgram ? (
        <>
          <Field
            label="Command"
            hint={
              canStart
                ? "The program alone. It runs on the gateway's machine, and no shell reads it."
                : "A program cannot be changed from here: see dashboard.allow_stdio."
            }
          >
            <input required placeholder="npx" readOnly={!canStart} {...control("command")} />
          </Field>
          <Field
            label="Arguments"
            hint={
              fitsLines
                ? hint("args", "One a line.")
                : "These do not fit one a line, so change them in the config file."
            }
          >
            <textarea
              rows={2}
              placeholder={"-y\n@modelcontextprotocol/server-github"}
              readOnly={!canStart || !fitsLines}
              {...control("args")}
            />
          </Field>
          <Field label="Environment" hint={hint("env", aboutPairs)}>
            <textarea rows={2} placeholder="GITHUB_TOKEN=${GITHUB_TOKEN}" readOnly={!canStart} {...control("env")} />
          </Field>
        </>
      ) : (
        <>
          <Field label="URL">
            <input required placeholder="https://example.com/mcp" {...control("url")} />
          </Field>
          <Field label="Headers" hint={hint("headers", aboutPairs)}>
            <textarea rows={2} placeholder="Authorization: Bearer …" {...control("headers")} />
          </Field>
        </>
      )}
      <div className="fields">
        <Field label="Only these tools" hint="Globs, one a line. Empty for all.">
          <textarea rows={1} {...control("include")} />
        </Field>
        <Field label="Leave out" hint="Globs, one a line.">
          <textarea rows={1} placeholder="delete_*" {...control("exclude")} />
        </Field>
      </div>
    </>
  );
}
