import type { Settings } from "../../config/settings.ts";
import type { Invocation } from "../../model/invocation.ts";
import { callerKey } from "../../model/principal.ts";
import type { Result } from "../../model/result.ts";
import type { RunningCall, Stage } from "../../pipeline/call.ts";
import { outerCall } from "../../policy/decide.ts";
import { isByModel } from "../../policy/destinations/by-model.ts";
import { isByApprover } from "../../policy/rules.ts";
import type { Catalogue } from "../../registry/catalogue.ts";
import { mayHaveDestinations } from "../../registry/destinations/paths.ts";
import { approvalsFeature } from "../approvals/approvals.ts";
import type { Feature, Host } from "../feature.ts";
import { History } from "./history.ts";
import { KnownDestinations } from "./known.ts";
import type { DestinationParts } from "./parts.ts";
import { RecentCalls } from "./recent.ts";

/** Tells the policy which of a call's destinations its caller knows, and learns them from approvals and results. */
export function destinationsFeature(host: Host): Feature {
  const { store, registry, settings, log } = host;
  const [known, history] = [new KnownDestinations(store), new History(store)];
  const recent = new RecentCalls(history, host, () => usesOf(registry.catalogue, settings).followsLinks);
  const parts: DestinationParts = {
    known,
    history,
    recent,
    settings,
    log,
    approvals: host.features.get(approvalsFeature).queue,
  };
  const isOff = (): boolean => settings().policy.destinations.unknown === "allow";
  const warn = (err: unknown): void => log.warn({ err }, "A destination could not be stored, and stays unknown.");

  const gatherFacts: Stage = (invocation, next) => {
    if (!mayHaveDestinations(invocation.tool) || !isByModel(invocation) || isOff()) return next(invocation);
    // An approval meets the destination gate, but not a denial that has come into force since.
    if (invocation.approval && settings().policy.destinations.unknown !== "deny") return next(invocation);
    const outer = outermostTool(invocation);
    if (outer && (isApprovedByHuman(outer) || outer.tool.destinations?.declared?.length === 0)) return next(invocation);
    return import("./judge.ts")
      .then(({ factsFor }) => factsFor(invocation, outer, parts))
      .then((destinations) => next(destinations ? { ...invocation, destinations } : invocation));
  };

  const noteSent: Stage = (invocation, next, call) => {
    const { tool, caller, sentJson, approval, parent } = invocation;
    if (tool.writes && usesOf(call.view.catalogue, settings).learnsFromResults && !isOff() && isWatched(invocation)) {
      const runsCommand = tool.origin.kind === "builtin" && tool.name.startsWith("run_");
      recent.addWrite(callerKey(caller), sentJson, invocation.startedAt, runsCommand);
    }
    if (!approval || parent || !isApprovedByHuman(invocation) || !mayHaveDestinations(tool)) return next(invocation);
    return import("./learn.ts")
      .then(({ learnApproved }) => learnApproved(invocation, approval, parts))
      .catch(warn)
      .then(() => next(invocation));
  };

  function noteResult(call: RunningCall, result: Result): Result | Promise<Result> {
    const { invocation } = call;
    const { tool, caller, id: callId, sentJson } = invocation;
    const { outcome, info } = result;
    // A refusal of our own names the value too, but is not where it came from.
    if (!call.execution || info.isWithheld) return result;
    const text = outcome.ok ? (typeof outcome.value === "string" ? outcome.value : result.json) : outcome.error.message;
    recent.addResult(callerKey(caller), { tool, callId, at: Date.now(), text, sentJson, isError: !outcome.ok });
    if (!tool.vouches || !outcome.ok) return result;
    return import("./learn.ts")
      .then(({ learnVouched }) => learnVouched(invocation, outcome, parts))
      .catch(warn)
      .then(() => result);
  }

  /** It sees a result as its tool gave it, masked but not yet projected. Meta-tools and the agent can say anything, so it skips them. */
  const observe: Stage = (invocation, next, call) =>
    invocation.tool.traits.role || invocation.isPreview || outerCall(invocation) || !isWatched(invocation) || isOff()
      ? next(invocation)
      : next(invocation).then((result) => noteResult(call, result));

  return {
    stages: { observe: [observe], inform: [gatherFacts], commit: [noteSent] },
    adminRoutes: async () => (await import("./routes.ts")).destinationRoutes(known),
    prune: async () => void (await Promise.all([known.prune(), history.prune()])),
    close: () => recent.close(),
  };
}

/** An approved run no longer shows whether a model asked for it, so it counts too. */
function isWatched(invocation: Invocation): boolean {
  return isByModel(invocation) || (invocation.approval ?? outermostTool(invocation)?.approval) !== undefined;
}

/** The hand-written tool that got the model's arguments, where this call is one that it made. */
function outermostTool({ parent }: Invocation): Invocation | undefined {
  return parent && (outermostTool(parent) ?? (parent.tool.traits.relays ? undefined : parent));
}

/** Nobody saw a call that a grant let through, and the requester's own approval meets no destination gate. */
function isApprovedByHuman({ approval }: Invocation): boolean {
  return approval !== undefined && !approval.grants && isByApprover(approval);
}

interface Uses {
  /** Some read has destinations, so the links in results matter. */
  readonly followsLinks: boolean;
  /** Something can become known from a result, so what callers send matters. */
  readonly learnsFromResults: boolean;
}

const usesByCatalogue = new WeakMap<Catalogue, Uses>();

/** Overrides count too, since the tools that they name may be still loading, or listed only for some people. */
function usesOf(catalogue: Catalogue, settings: () => Settings): Uses {
  const cached = usesByCatalogue.get(catalogue);
  if (cached) return cached;
  const overrides = Object.values(settings().toolOverrides);
  const followsLinks =
    overrides.some(({ destinations }) => destinations?.length) ||
    catalogue.tools.some((tool) => !tool.writes && mayHaveDestinations(tool));
  const uses = {
    followsLinks,
    learnsFromResults: followsLinks || [...overrides, ...catalogue.tools].some(({ vouches }) => vouches),
  };
  usesByCatalogue.set(catalogue, uses);
  return uses;
}
