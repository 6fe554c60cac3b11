import type { ReactNode } from "react";
import { escapeInvisible, escapeInvisibleLines } from "../../../src/lib/invisible.ts";

/** Text from outside, with its lines and tabs. Characters that would hide or reorder it show as escapes. */
export function Text({ children }: { children: string }): ReactNode {
  return <bdi className="text">{visible(children)}</bdi>;
}

export function visible(text: string): string {
  return text.split("\t").map(escapeInvisibleLines).join("\t");
}

/** The name of a tool, or the like, from outside. */
export function Name({ children }: { children: string }): ReactNode {
  return <bdi className="name">{escapeInvisible(children)}</bdi>;
}

/** Text in a fixed font that scrolls when it is long. */
export function Block({ label, children }: { label: string; children: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <section className="block" tabIndex={0} aria-label={label}>
      <Text>{children}</Text>
    </section>
  );
}

/** The start of a text or a value on one line, under a row's title. */
export function Preview({ of: value }: { of: unknown }): ReactNode {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text !== "{}" && <bdi className="preview">{escapeInvisible(text.slice(0, 300).replace(/\s+/g, " "))}</bdi>;
}

/** A caller in a table, above the person whom it acts for. */
export function Caller({ of: { caller, person } }: { of: { caller: string; person: string | null } }): ReactNode {
  return (
    <>
      <Text>{caller}</Text>
      {person && person !== caller && <Preview of={`for ${person}`} />}
    </>
  );
}
