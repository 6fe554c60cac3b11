import type { ReactNode } from "react";
import { visible } from "./text.tsx";

const marks: Record<string, "ins" | "del"> = { "+": "ins", "-": "del" };

/** A unified diff, with its added and removed lines marked. */
export function Diff({ label, children: diff }: { label: string; children: string }): ReactNode {
  const lines = diff.replace(/\n$/, "").split("\n");
  // The `---` and `+++` before the first hunk name the files.
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <section className="block diff" tabIndex={0} aria-label={label}>
      {[...lines.entries()].map(([place, line]) => {
        const Line = (place > firstHunk && marks[line.charAt(0)]) || "span";
        return <Line key={place}>{visible(line)}</Line>;
      })}
    </section>
  );
}
