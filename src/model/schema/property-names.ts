const portable = /^[\w.-]{1,64}$/;
const comparisons: Readonly<Record<string, string>> = {
  ">=": "gte",
  "<=": "lte",
  "!=": "ne",
  ">": "gt",
  "<": "lt",
  "!": "not",
  "~": "like",
};

/** Whether every provider and client takes this as the name of a property. The rule is Anthropic's. */
export function isPortableName(name: string): boolean {
  return portable.test(name) && name !== "__proto__";
}

/** A portable name with room for a prefix and a number: `filter_name` for `filter[name]`, `date_gte` for `date>=`. */
export function plainName(name: string): string {
  const words = name.slice(0, 200).replace(/[<>!]=|[<>!~]/g, (sign) => `_${comparisons[sign]}_`);
  return (
    words
      .split(/[^A-Za-z0-9.-]+/)
      .filter(Boolean)
      .join("_")
      .slice(0, 44) || "value"
  );
}
