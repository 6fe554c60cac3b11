import type { Feature, Host } from "../feature.ts";
import { signInFeature } from "../sign-in/sign-in.ts";
import { SignInExchanger } from "./exchanger.ts";
import { requireAccounts } from "./stage.ts";

/** Lets people connect their own upstream accounts, and refuses a call whose caller lacks one. */
export function connectionsFeature(host: Host): Feature {
  const { accounts, pipeline, features } = host;
  accounts.exchanger = new SignInExchanger(host, () => features.get(signInFeature));
  accounts.busyPeople = () => new Set(pipeline.runningCalls().map(({ invocation }) => invocation.caller.personId));
  return {
    stages: { gate: [requireAccounts(host)] },
    adminRoutes: async () => (await import("./routes.ts")).connectionRoutes(host),
    publicRoutes: async () => (await import("./connect-routes.ts")).connectRoutes(host),
  };
}
