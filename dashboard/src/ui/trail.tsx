import { useInfiniteQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { type Parameters, request, withQuery } from "../api/client.ts";
import { Pager } from "./pager.tsx";
import { usePlace } from "./place.ts";
import { Loaded, Loading } from "./states.tsx";
import { More } from "./table.tsx";

const pageSize = 50;

interface Props<Page, Row> {
  route: string;
  filter: Parameters;
  rowsOf: (page: Page) => Row[];
  /** Shows one page at a time, with its place in the address. Otherwise the list grows. */
  isPaged?: boolean;
  children: (rows: Row[], isWhole: boolean) => ReactNode;
}

/** Shows the rows of a trail that match, newest first. The gateway searches a stretch at a time, so this asks until a page is full. */
export function Trail<Page extends { next: string | null }, Row extends { id: string }>({
  route,
  filter,
  rowsOf,
  isPaged = false,
  children,
}: Props<Page, Row>): ReactNode {
  const [wanted, setWanted] = useState(pageSize);
  const query = useInfiniteQuery({
    queryKey: [route, filter],
    queryFn: ({ pageParam }) =>
      request<Page>("GET", withQuery(route, { ...filter, limit: pageSize, before: pageParam })),
    initialPageParam: String(filter.before ?? ""),
    getNextPageParam: ({ next }) => next,
    // Live while one request answers it. A longer list holds still.
    refetchInterval: ({ state }) => state.data?.pages.length === 1 && 5000,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const found = query.data?.pages.flatMap(rowsOf) ?? [];
  const rows = isPaged ? found.slice(0, pageSize) : found;
  const hasMore = query.hasNextPage || found.length > rows.length;
  const isShort = query.hasNextPage && rows.length < wanted;
  const isSearching = isShort && !query.isError;
  useEffect(() => {
    if (isSearching && !query.isFetching) void query.fetchNextPage();
  });
  usePlace(isPaged && query.isSuccess && !isSearching);
  return (
    <Loaded query={query}>
      {() => (
        <>
          {(rows.length > 0 || !hasMore) && children(rows, !hasMore)}
          {isSearching ? (
            <Loading />
          ) : isPaged && !isShort ? (
            <Pager next={hasMore ? rows.at(-1)?.id : undefined} />
          ) : (
            hasMore && (
              <More onClick={() => (query.isError ? query.fetchNextPage() : setWanted(rows.length + pageSize))}>
                Show older
              </More>
            )
          )}
        </>
      )}
    </Loaded>
  );
}
