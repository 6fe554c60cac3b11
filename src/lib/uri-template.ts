/** Gives a URI's variables, still percent-encoded, or `undefined` if it does not fit. */
export type UriMatcher = (uri: string) => Record<string, string> | undefined;

/** Fixed text in any of its spellings, or a variable: one or more characters, none of which is in `stops`. */
type Step = { spellings: readonly string[] } | { name: string; stops: string; isList: boolean };

const expression = /\{([^}]*)\}/;
const maxTemplateLength = 8192;
const maxVariables = 64;

/**
 * Matches an RFC 6570 template as the MCP SDK does, where each variable in turn takes as much as it can. The SDK's
 * regular expression backtracks, for a time that grows with each variable. This tries a step once at each position.
 */
export function uriMatcher(template: string): UriMatcher {
  const steps = template.length > maxTemplateLength ? undefined : stepsOf(template);
  if (!steps || steps.filter((step) => "name" in step).length > maxVariables) return () => undefined;
  return (uri) => {
    const ends = reachableEnds(steps, uri);
    if (!ends) return undefined;
    const found: [string, string][] = [];
    // Walks back from the end, giving each step the least that it can have, and so the earlier ones the most.
    let end = uri.length;
    for (const [index, step] of [...steps.entries()].reverse()) {
      const starts = ends[index] as Uint8Array;
      const start = starts.findLastIndex((isStart, at) => isStart && at < end && covers(step, uri.slice(at, end)));
      if ("name" in step) found.unshift([step.name, uri.slice(start, end)]);
      end = start;
    }
    return Object.fromEntries(found);
  };
}

function covers(step: Step, text: string): boolean {
  return "spellings" in step ? step.spellings.includes(text) : !step.isList || !text.startsWith(",");
}

/** For each count of steps, the positions at which that many can end. `undefined` unless all can end at the URI's end. */
function reachableEnds(steps: readonly Step[], uri: string): Uint8Array[] | undefined {
  let starts = new Uint8Array(uri.length + 1).fill(1, 0, 1);
  const all = [starts];
  for (const step of steps) {
    const ends = new Uint8Array(uri.length + 1);
    let isInside = false;
    for (let at = starts.indexOf(1); at < uri.length; at++) {
      if ("spellings" in step) {
        if (starts[at]) for (const text of step.spellings) if (uri.startsWith(text, at)) ends[at + text.length] = 1;
      } else if (step.isList && uri[at] === ",") isInside &&= ends[at] === 1;
      else {
        isInside = (isInside || starts[at] === 1) && !step.stops.includes(uri.charAt(at));
        ends[at + 1] = Number(isInside);
      }
    }
    if (!ends.includes(1)) return undefined;
    all.push(ends);
    starts = ends;
  }
  return starts[uri.length] ? all : undefined;
}

function stepsOf(template: string): Step[] | undefined {
  const parts = template.split(expression);
  if (parts.at(-1)?.includes("{")) return undefined;
  return parts.flatMap((part, index) => {
    if (index % 2 === 1) return variableSteps(part);
    const isSeparator = index > 0 && index < parts.length - 1 && !part.includes("/");
    return literalSteps(part, !isSeparator);
  });
}

/** With `mayBeEncoded`, a space or a letter outside ASCII also matches its percent-encoded form. */
function literalSteps(text: string, mayBeEncoded: boolean): Step[] {
  const pieces = mayBeEncoded ? text.split(/([^!-~\uD800-\uDFFF])/u) : [text];
  return pieces.flatMap((piece, index) =>
    piece ? { spellings: index % 2 === 1 ? [piece, encodeURIComponent(piece)] : [piece] } : [],
  );
}

function variableSteps(written: string): Step[] {
  const operator = /^[+#./?&]?/.exec(written)?.[0] ?? "";
  const names = written
    .slice(operator.length)
    .split(",")
    .map((name) => name.replace("*", "").trim())
    .filter(Boolean);
  if (operator === "?" || operator === "&")
    return names.flatMap((name, index) => [
      { spellings: [`${index === 0 ? operator : "&"}${name}=`] },
      { name, stops: "&", isList: false },
    ]);
  const [name = ""] = names;
  if (operator === "+" || operator === "#") return [{ name, stops: "\n\r\u2028\u2029", isList: false }];
  return [...literalSteps(operator, false), { name, stops: "/,", isList: operator !== "." && written.includes("*") }];
}
