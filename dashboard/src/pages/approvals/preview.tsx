import { structuredPatch } from "diff";
import type { ReactNode } from "react";
import { canonicalJson } from "../../../../src/lib/json.ts";
import type { Preview } from "../../../../src/model/preview.ts";
import { Diff } from "../../ui/diff.tsx";
import { SideBySide } from "../../ui/side-by-side.tsx";
import { Notice } from "../../ui/states.tsx";
import { Text } from "../../ui/text.tsx";
import { Time } from "../../ui/time.tsx";
import { Value } from "../../ui/value.tsx";

/** In a longer text a change is hard to find, so only the lines around it are shown at first. */
const maxSideBySideLines = 24;

/** What the call would do, and when that was read. */
export function EffectPreview({ preview }: { preview: Preview }): ReactNode {
  return (
    <div className="stack tight">
      <Content preview={preview} />
      <small>
        Preview taken <Time withSeconds>{preview.taken_at}</Time>.
        {preview.cut && " Long texts and lists in it were cut."}
      </small>
    </div>
  );
}

function Content({ preview: { kind, before, after, diff, value, error } }: { preview: Preview }): ReactNode {
  if (error !== undefined) {
    return (
      <Notice tone="plain">
        There is no preview. <Text>{error}</Text>
      </Notice>
    );
  }
  switch (kind) {
    case "delete":
      return <Value label="Would be deleted" of={before} />;
    case "update":
      return before === null || before === undefined ? (
        <Value label="Would be created" of={after} />
      ) : (
        <Update before={textOf(before)} after={textOf(after)} />
      );
    case "diff":
      return <Changes isEmpty={!diff}>{diff && <Diff label="The diff">{diff}</Diff>}</Changes>;
    case "value":
      return <Value label="What would happen" of={value} />;
  }
}

function Update({ before, after }: { before: string; after: string }): ReactNode {
  const sides = <SideBySide before={before} after={after} titles={["Before", "After"]} />;
  const isLong = [before, after].some((text) => text.split("\n").length > maxSideBySideLines);
  const patch = isLong
    ? structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", { maxEditLength: 500 })
    : undefined;
  const hunks = patch?.hunks.flatMap(({ oldStart, lines }) => [`@@ line ${oldStart}`, ...lines]);
  return (
    <Changes isEmpty={before === after}>
      {hunks ? (
        <>
          {hunks.length > 0 && <Diff label="The changed lines">{hunks.join("\n")}</Diff>}
          <details>
            <summary>Before and after in full</summary>
            {sides}
          </details>
        </>
      ) : (
        sides
      )}
    </Changes>
  );
}

function Changes({ isEmpty, children }: { isEmpty: boolean; children: ReactNode }): ReactNode {
  return (
    <div className="value">
      <div className="value-head">{isEmpty ? "Nothing would change" : "What would change"}</div>
      {children}
    </div>
  );
}

/** Keys are sorted, so that their order is not taken for a change. */
function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(JSON.parse(canonicalJson(value ?? null)), null, 2);
}
