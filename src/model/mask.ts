export const detectorNames = ["card", "iban", "ssn", "email", "phone", "secret"] as const;
export type DetectorName = (typeof detectorNames)[number];

/** What to hide in a tool's results. */
export interface Mask {
  /** Field names, or the ends of dotted paths. */
  readonly fields?: readonly string[];
  /** The kinds of value to find in any text. */
  readonly detect?: readonly DetectorName[];
  /** A caller with one of these roles sees the values. */
  readonly exceptRoles?: readonly string[];
}

/** What stands in a result where a value was hidden. */
export function maskMarker(detector?: DetectorName): string {
  return detector ? `[masked ${detector}]` : "[masked]";
}
