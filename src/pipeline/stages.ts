import type { Project } from "../project.ts";
import type { Stage } from "./call.ts";
import type { MapError } from "./exceptions.ts";
import { limiterOn } from "./limiter.ts";
import type { Pipeline } from "./pipeline.ts";
import { access } from "./stages/access.ts";
import { execute } from "./stages/execute.ts";
import { mask } from "./stages/mask.ts";
import { permissions } from "./stages/permissions.ts";
import { policy } from "./stages/policy.ts";
import { rateLimit } from "./stages/rate-limit.ts";
import { sanitize } from "./stages/sanitize.ts";
import { shedLoad } from "./stages/shed-load.ts";
import { validate } from "./stages/validate.ts";

/** The slots in which a feature can put stages. */
export interface FeatureStages {
  /** Outermost. These see every call, refused ones too, and a result that is safe to store. */
  readonly observe?: readonly Stage[];
  /** Just before the policy decides. These look up the facts that it needs, and put them on the invocation. */
  readonly inform?: readonly Stage[];
  /** After the policy has decided. These may hold a call back. */
  readonly gate?: readonly Stage[];
  /** Just before the handler, when the call is sure to run. */
  readonly commit?: readonly Stage[];
}

/** Gives a pipeline its stages, in the order in which a call meets them. Users' middleware goes between the two lists. */
export function installStages(
  pipeline: Pipeline,
  { settings, secrets, store }: Project,
  features: readonly FeatureStages[],
  mapError: MapError | undefined,
): void {
  const slot = (name: keyof FeatureStages): Stage[] => features.flatMap((stages) => stages[name] ?? []);
  pipeline.setStages(
    [
      ...slot("observe"),
      mask,
      sanitize(secrets, settings, mapError),
      access,
      shedLoad(() => pipeline.callsInFlight, settings),
      rateLimit(limiterOn(store), settings),
      validate(settings),
      permissions,
    ],
    [...slot("inform"), policy(settings), ...slot("gate"), ...slot("commit"), execute(mapError)],
  );
}
