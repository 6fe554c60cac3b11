import { CircleCheck } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";
import { type Parameters, path, withQuery } from "../../api/client.ts";
import { useRead, useStatus } from "../../api/queries.ts";
import { useCan } from "../../api/rights.ts";
import type { ApprovalDetails, ApprovalRecord, QueueSummary } from "../../api/types.ts";
import { useDebouncedFilter, useFilters } from "../../ui/filters.ts";
import { whole } from "../../ui/format.ts";
import { Page, Panel } from "../../ui/page.tsx";
import { usePlace } from "../../ui/place.ts";
import { Empty, Loaded } from "../../ui/states.tsx";
import { More } from "../../ui/table.tsx";
import { useIsNewGateway, Welcome } from "../tokens/welcome.tsx";
import { RequestCard } from "./card.tsx";
import { approvalTabs, RequestTable } from "./history.tsx";
import { KeyHints, useQueueKeys } from "./keys.tsx";
import { QueueFilters, queueFilterOf } from "./queue-filters.tsx";
import { maxSelected, type Selection, useSelection } from "./selection.ts";
import { SelectionBar } from "./selection-bar.tsx";

const pageSize = 25;
/** While others work through a long queue, the cards that they decide would otherwise pile up without end. */
const maxDecidedCards = 75;
/** Expiry comes with no event, and a proxy may hold events back. */
const live = { everySeconds: 10, keepLast: true };

export function QueuePage(): ReactNode {
  const { pending_approvals: waiting } = useStatus();
  const can = useCan();
  const filters = useFilters();
  const filter = useDebouncedFilter(queueFilterOf(filters));
  const { data: summary, isPlaceholderData } = useRead<QueueSummary>(withQuery("approvals/summary", filter), live);
  const selection = useSelection(queueFilterOf(filters));
  const isFiltered = Object.values(filter).some(Boolean);
  const matching = isPlaceholderData ? undefined : summary?.matching;
  useQueueKeys({ selectAll: () => summary && selection.selectAll(summary) });

  const count = isFiltered && matching !== undefined ? `${whole(matching)} of ${whole(waiting)}` : whole(waiting);
  return (
    <Page
      title="Approvals"
      lead={
        !can.approve
          ? "Your requests that wait for a decision, oldest first."
          : waiting > 0
            ? `${count} waiting for a decision, oldest first.`
            : "Gated calls and questions wait here for a person."
      }
      tabs={approvalTabs}
    >
      <QueueFilters filters={filters} summary={summary} />
      <SelectionBar selection={selection} />
      <Queue
        key={JSON.stringify(filter)}
        filter={filter}
        selection={selection}
        selectAll={
          <button
            type="button"
            aria-keyshortcuts="*"
            disabled={!matching}
            onClick={() => summary && selection.selectAll(summary)}
          >
            {!matching
              ? "Select all"
              : matching > maxSelected
                ? `Select the oldest ${whole(maxSelected)}`
                : `Select all ${whole(matching)}`}
          </button>
        }
      />
    </Page>
  );
}

interface QueueProps {
  filter: Parameters;
  selection: Selection;
  selectAll: ReactNode;
}

function Queue(props: QueueProps): ReactNode {
  const filters = useFilters();
  const limit = Math.min(Math.max(Number.parseInt(filters.get("rows"), 10) || 0, pageSize), maxSelected);
  const query = useRead<ApprovalRecord[]>(
    withQuery("approvals", { ...props.filter, status: "pending", limit: limit + 1 }),
    live,
  );
  // The queue must outlive a failed read of a longer page, or its decided cards would be lost.
  const [lastRead, setLastRead] = useState(query.data);
  if (query.data && query.data !== lastRead) setLastRead(query.data);
  usePlace(lastRead !== undefined);
  return (
    <Loaded query={{ ...query, data: lastRead }}>
      {(pending) => (
        <Cards
          {...props}
          pending={pending}
          limit={limit}
          onMore={() => filters.set("rows", String(limit + pageSize))}
        />
      )}
    </Loaded>
  );
}

interface CardsProps extends QueueProps {
  /** One more than `limit`, if there are more. */
  pending: ApprovalRecord[];
  limit: number;
  onMore: () => void;
}

/** A card keeps its place until the operator clears it, whatever becomes of its request. New ones go at the end. */
function Cards({ pending, limit, onMore, filter, selection, selectAll }: CardsProps): ReactNode {
  const can = useCan();
  const filters = useFilters();
  const isNewGateway = useIsNewGateway();
  const [cards, setCards] = useState(pending.slice(0, limit));
  const [firstCards] = useState(() => new Set(cards));
  const shown = new Set(cards.map(({ id }) => id));
  const room = Math.max(0, limit + maxDecidedCards - cards.length);
  const arrivals = pending
    .slice(0, limit)
    .filter(({ id }) => !shown.has(id))
    .slice(0, room);
  if (arrivals.length > 0) setCards([...cards, ...arrivals]);

  const listed = new Map(pending.map((request) => [request.id, request]));
  const stillPending = cards.filter(({ id }) => listed.has(id));
  const isFiltered = Object.values(filter).some(Boolean);
  const mayDecide = can.approve || cards.some(({ can_decide }) => can_decide);
  const clearDecided = (): void => setCards(stillPending);
  return (
    <>
      {cards.length > 0 && (
        <div className="card-head">
          <KeyHints mayDecide={mayDecide} />
          <div className="row">
            {mayDecide && selectAll}
            <button type="button" disabled={stillPending.length === cards.length} onClick={clearDecided}>
              Clear decided
            </button>
          </div>
        </div>
      )}
      {cards.map((card) => (
        <FollowedCard
          key={card.id}
          first={card}
          listed={listed.get(card.id)}
          isNew={!firstCards.has(card)}
          selection={mayDecide ? selection : undefined}
        />
      ))}
      {pending.length > stillPending.length &&
        (room === 0 ? (
          <More onClick={clearDecided}>Clear the decided ones, and show more</More>
        ) : (
          limit < maxSelected && <More onClick={onMore} />
        ))}
      {pending.length === 0 &&
        (isFiltered ? (
          <Empty title="No waiting request matches">
            A redacted value is never found.
            <button type="button" onClick={filters.clear}>
              Clear the filters
            </button>
          </Empty>
        ) : isNewGateway && cards.length === 0 ? (
          <Welcome />
        ) : (
          <Empty title="Nothing is waiting" Icon={CircleCheck}>
            A call to a gated tool, or a question from an agent, appears here at once.
          </Empty>
        ))}
      {!isFiltered && <DecidedLately except={shown} />}
    </>
  );
}

interface FollowedProps {
  first: ApprovalRecord;
  listed?: ApprovalRecord;
  isNew: boolean;
  selection?: Selection;
}

/** A request that has left the list of pending ones is read by itself, until nothing more can happen to it. */
function FollowedCard({ first, listed, isNew, selection }: FollowedProps): ReactNode {
  const own = useRead<ApprovalDetails>(listed ? undefined : path`approvals/${first.id}`, {
    everySeconds: 10,
    isFinal: ({ status }) => ["done", "rejected", "expired", "cancelled"].includes(status),
  });
  const [latest, setLatest] = useState(first);
  const read = listed ?? own.data;
  if (read && read !== latest) setLatest(read);

  const selected = selection?.requests.get(first.id);
  const isOutdated = selected && (!latest.can_decide || latest.revision > selected.revision);
  useEffect(() => {
    if (isOutdated) selection?.remove([first.id]);
  });
  return (
    <RequestCard
      request={latest}
      isNew={isNew}
      isGone={own.error?.status === 404}
      selection={selection && { isSelected: selected !== undefined, toggle: () => selection.toggle(latest) }}
    />
  );
}

/** The approved calls that have not ended, which may be stuck, and the last few that have. */
function DecidedLately({ except }: { except: ReadonlySet<string> }): ReactNode {
  const underWay = useRead<ApprovalRecord[]>(`approvals?status=approved,running&limit=${pageSize}`, live).data ?? [];
  const ended = useRead<ApprovalRecord[]>("approvals?which=ended&limit=5").data ?? [];
  const byId = new Map([...underWay, ...ended].map((request) => [request.id, request]));
  const requests = [...byId.values()].filter(({ id }) => !except.has(id));
  return (
    requests.length > 0 && (
      <Panel title="Decided lately" isFlush aside={<Link href="/approvals/history">See all</Link>}>
        <RequestTable requests={requests} />
      </Panel>
    )
  );
}
