import { useQuery } from "@tanstack/react-query";
import { type Ability, abilities } from "../../../src/model/roles.ts";
import { request } from "./client.ts";
import { useStatus } from "./queries.ts";
import type { SignInMethods } from "./types.ts";

export type Rights = Record<Ability, boolean>;

/** What the operator may do. The gateway enforces it; the dashboard only leaves out what would be refused. */
export function useCan(): Rights {
  const { can } = useStatus();
  return Object.fromEntries(abilities.map((ability) => [ability, can.includes(ability)])) as Rights;
}

/** Whether the operator may open a person's record: it is their own, or they have the ability to open anyone's. */
export function useMayOpen(ability: Ability, personId: string | null): boolean {
  const { can, person } = useStatus();
  return can.includes(ability) || person?.id === personId;
}

/** Undefined until it is known. */
export function useSignInMethods(): SignInMethods | undefined {
  // This route is public, so it lies beside the admin API.
  const queryFn = (): Promise<SignInMethods> => request("GET", "../auth/methods");
  return useQuery({ queryKey: ["methods"], queryFn }).data;
}
