/** What a definition's `preview` may give. Anything that fits none of the first three is shown as it is. */
export type PreviewResult =
  | { before: unknown; after: unknown }
  | { before: unknown }
  | { diff: string }
  | string
  | number
  | boolean
  | object
  | null
  | undefined;

/** What a gated call would do, as an approver is shown it. */
export interface Preview {
  /** ISO 8601. */
  taken_at: string;
  /** `delete` has `before`, `update` has `before` and `after`, and the other two have the field of their name. */
  kind: "delete" | "update" | "diff" | "value";
  before?: unknown;
  after?: unknown;
  /** A unified diff. */
  diff?: string;
  value?: unknown;
  /** Why there is nothing to show. */
  error?: string;
  /** Long texts or lists in it were shortened. */
  cut?: true;
  /** The arguments were edited after it was taken, so its content is left out. */
  stale?: true;
}

/** How long a preview may take. The caller of the gated call waits for it. */
export const previewSeconds = 3;
