import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseMutationResult,
  type UseQueryResult,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { createContext, use, useRef, useState } from "react";
import { doublePressMs } from "../ui/double-press.ts";
import { type ApiError, request } from "./client.ts";
import type { Status } from "./types.ts";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: ApiError;
  }
}

export const queryClient: QueryClient = new QueryClient({
  // The browser's idea of being offline says nothing about a gateway on loopback.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
  queryCache: new QueryCache({ onError: (error, { queryKey }) => queryKey[0] !== "status" && noticeLostRights(error) }),
  mutationCache: new MutationCache({ onError: noticeLostRights }),
});

function noticeLostRights({ status }: ApiError): void {
  if (status === 401 || status === 403) void refresh("status");
}

/** Reads again whatever is on the page under these routes. */
export async function refresh(...sections: string[]): Promise<void> {
  await queryClient.invalidateQueries({ predicate: ({ queryKey }) => sections.includes(String(queryKey[0])) });
}

interface Reading<Data> {
  /** How often to read it again while the page is in view. */
  everySeconds?: number;
  /** Keeps the last answer on the page while that of a new route loads. */
  keepLast?: boolean;
  /** Says that an answer cannot change any more, so it is not read again. */
  isFinal?: (data: Data) => boolean;
}

/** Reads a route. With no route it stays pending. */
export function useRead<Data>(
  route: string | undefined,
  { everySeconds, keepLast, isFinal }: Reading<Data> = {},
): UseQueryResult<Data> {
  return useQuery<Data>({
    queryKey: [route?.split(/[/?]/, 1)[0], route],
    // The signal lets the gateway end a search that nobody waits for.
    queryFn: ({ signal }) => request<Data>("GET", route ?? "", undefined, signal),
    enabled: ({ state: { data } }) => route !== undefined && !(data && isFinal?.(data)),
    refetchInterval: everySeconds && everySeconds * 1000,
    placeholderData: keepLast ? keepPreviousData : undefined,
  });
}

export type Change<Input, Answer> = Omit<UseMutationResult<Answer, ApiError, Input>, "mutateAsync" | "isPending"> & {
  /** True until it has ended and a double click's time has passed. Meanwhile `mutate` does nothing. */
  isPending: boolean;
};

/** A change that one press makes once. The named sections are read again after it, whether or not it worked. */
export function useChange<Input = void, Answer = unknown>(
  change: (input: Input) => Promise<Answer>,
  ...sections: string[]
): Change<Input, Answer> {
  // A new token is among the answers, so none is kept.
  const mutation = useMutation({ mutationFn: change, onSettled: () => void refresh(...sections), gcTime: 0 });
  // State alone would let through a second press that comes before the next render.
  const isLocked = useRef(false);
  const [isPending, setPending] = useState(false);
  const lock = (is: boolean): void => {
    isLocked.current = is;
    setPending(is);
  };
  return {
    ...mutation,
    isPending,
    mutate: (...input) => {
      if (isLocked.current) return;
      lock(true);
      const pause = new Promise((resolve) => setTimeout(resolve, doublePressMs));
      void Promise.allSettled([mutation.mutateAsync(...input), pause]).then(() => lock(false));
    },
  };
}

export const StatusContext = createContext<Status | undefined>(undefined);

/** For any part of a page, since pages show only to an operator who is signed in. */
export function useStatus(): Status {
  return use(StatusContext) as Status;
}
