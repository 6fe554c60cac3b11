import { diffWordsWithSpace } from "diff";
import type { ReactNode } from "react";
import { visible } from "./text.tsx";

interface Props {
  before: string;
  after: string;
  titles: [before: string, after: string];
}

/** Two texts, with the words that differ marked. */
export function SideBySide({ before, after, titles }: Props): ReactNode {
  // Texts that differ this much are shown as wholly replaced.
  const parts = diffWordsWithSpace(before, after, { maxEditLength: 500 }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  const side = (title: string, Mark: "del" | "ins", other: "added" | "removed"): ReactNode => (
    <div>
      <small>{title}</small>
      <p className="name text">
        {[...parts.entries()]
          .filter(([, part]) => !part[other])
          .map(([place, { value, added, removed }]) =>
            added || removed ? <Mark key={place}>{visible(value)}</Mark> : visible(value),
          )}
      </p>
    </div>
  );
  return (
    <div className="sides">
      {side(titles[0], "del", "added")}
      {side(titles[1], "ins", "removed")}
    </div>
  );
}
