import type { UseQueryResult } from "@tanstack/react-query";
import { CircleCheck, Info, type LucideIcon, Search, TriangleAlert } from "lucide-react";
import { type ReactNode, use } from "react";
import type { Tone } from "./badge.tsx";
import { FormErrors } from "./field-errors.ts";
import { Text } from "./text.tsx";

type Reading<Data> = Pick<UseQueryResult<Data>, "data" | "error"> & { refetch(): unknown };

/** Shows what was read, or that it is loading, or why it could not be. A failed refresh leaves the last data in view. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Reading<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, refetch } = query;
  if (error && (data === undefined || error.status === 404)) return <Trouble error={error} retry={refetch} />;
  if (data === undefined) return <Loading />;
  return (
    <>
      {error && error.status !== 0 && <Notice tone="warn">This could not be refreshed. {error.message}</Notice>}
      {children(data)}
    </>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Trouble({ error, retry }: { error: Error; retry: () => unknown }): ReactNode {
  return (
    <div role="alert">
      <Empty title="This could not be loaded" Icon={TriangleAlert}>
        <Text>{error.message}</Text>
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      </Empty>
    </div>
  );
}

export function Empty({
  title,
  Icon = Search,
  children,
}: {
  title: string;
  Icon?: LucideIcon;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

const icons: Record<Tone, LucideIcon> = {
  good: CircleCheck,
  warn: TriangleAlert,
  bad: TriangleAlert,
  info: Info,
  plain: Info,
};

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  const Icon = icons[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

/** Why a change failed, if it did and no field says so. */
export function Problem({ error }: { error: Error | null | undefined }): ReactNode {
  const { placed } = use(FormErrors);
  return (
    error &&
    error !== placed && (
      <Notice tone="bad">
        <Text>{error.message}</Text>
      </Notice>
    )
  );
}

export function NoConfigFile(): ReactNode {
  return <Notice tone="info">This gateway was started without a config file, so these cannot be changed here.</Notice>;
}

export function Warnings({ of: warnings = [] }: { of?: readonly string[] }): ReactNode {
  return warnings.map((warning) => (
    <Notice key={warning} tone="warn">
      <Text>{warning}</Text>
    </Notice>
  ));
}
