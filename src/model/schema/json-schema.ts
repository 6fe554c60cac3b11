import { runWithTimeout } from "../../lib/timeout.ts";
import { type Check, type Compile, type Engine, loadCompiler } from "./compile.ts";
import { hasCostlyReferences, isHuge, SlowCheckError, stepsBound } from "./cost.ts";
import { type Issue, isLarge } from "./issues.ts";
import type { JsonSchema, Validator, Verdict } from "./types.ts";

/** For all the patterns of one check: a few milliseconds at worst. */
const maxUntimedSteps = 1_000_000;
const maxLoopMs = 10;
/** How long a schema's costly checks stay off the event loop after one was slow. */
const slowForMs = 60_000;

const tooCostly = new Error("The check may take long.");
/** What the running check's patterns may still spend. Checks are synchronous, so one count serves them all. */
let stepsLeft = 0;
let lastId = 0;

const metered: Engine = (pattern) => {
  const stepsFor = isHuge(pattern) ? undefined : stepsBound(pattern);
  return (text) => {
    if (!stepsFor) throw tooCostly;
    if (stepsLeft !== Number.POSITIVE_INFINITY) stepsLeft -= stepsFor(text.length);
    if (stepsLeft < 0) throw tooCostly;
    return pattern.test(text);
  };
};

/**
 * Validates without blocking the event loop, whoever wrote the schema. A check that is sure to be quick just runs. Any
 * other runs under a short timeout, and past that in a worker, which may give up with a `SlowCheckError`. The result is
 * a promise only then, and for the first call, which compiles.
 */
export function jsonSchemaValidator(schema: JsonSchema, validateFormats: boolean = true): Validator {
  const id = ++lastId;
  let compile: Compile | undefined;
  let thorough: Check | undefined;
  let hasty: Check | undefined;
  let isCostly: boolean | undefined;
  let slowUntil = 0;

  async function inWorker(value: unknown, isHasty: boolean): Promise<Verdict> {
    const { checkInWorker } = await import("./check-thread.ts");
    const { issues, error, wasSlow } = await checkInWorker({
      id,
      schema,
      options: { validateFormats, isHasty },
      value,
    });
    if (wasSlow) slowUntil = Date.now() + slowForMs;
    if (error !== undefined) throw new SlowCheckError(error);
    return verdictOf(value, issues);
  }

  return function validate(value): Verdict | Promise<Verdict> {
    if (!compile)
      return loadCompiler().then((loaded) => {
        compile = loaded;
        return validate(value);
      });
    const isHasty = isLarge(value);
    if (isHasty) hasty ??= compile(schema, { validateFormats, isHasty }, metered);
    else thorough ??= compile(schema, { validateFormats, isHasty }, metered);
    const check = (isHasty ? hasty : thorough) as Check;
    isCostly ??= hasCostlyReferences(schema);
    const quick = isCostly ? undefined : within(maxUntimedSteps, check, value);
    if (quick) return quick;
    if (Date.now() < slowUntil) return inWorker(value, isHasty);
    return timed(check, value) ?? inWorker(value, isHasty);
  };
}

function timed(check: Check, value: unknown): Verdict | undefined {
  return runWithTimeout(maxLoopMs, () => within(Number.POSITIVE_INFINITY, check, value));
}

/** Gives `undefined` if the patterns could take more steps than these. */
function within(steps: number, check: Check, value: unknown): Verdict | undefined {
  stepsLeft = steps;
  try {
    return verdictOf(value, check(value));
  } catch (error) {
    if (error === tooCostly) return undefined;
    throw error;
  }
}

function verdictOf(value: unknown, issues: Issue[] | undefined): Verdict {
  return issues ? { issues } : { value };
}
