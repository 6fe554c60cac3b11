import { ArrowLeft } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link, useLocation } from "wouter";
import { escapeInvisible } from "../../../src/lib/invisible.ts";
import { useStatus } from "../api/queries.ts";
import { lastAddressOf } from "./place.ts";

interface PageProps {
  title: string;
  /** The title is a name from outside, such as a tool's. */
  isName?: boolean;
  lead?: ReactNode;
  back?: { href: string; title: string };
  actions?: ReactNode;
  /** Titles by path. */
  tabs?: Record<string, string>;
  children: ReactNode;
}

export function Page({ title, isName, lead, back, actions, tabs, children }: PageProps): ReactNode {
  const { name, pending_approvals: pending } = useStatus();
  const [location] = useLocation();
  return (
    <>
      <title>{`${pending > 0 ? `(${pending}) ` : ""}${escapeInvisible(title)} · ${name}`}</title>
      <div className="page-head">
        <div className="stack tight">
          {back && (
            <Link href={lastAddressOf(back.href)} className="back">
              <ArrowLeft /> {back.title}
            </Link>
          )}
          <h1 className={isName ? "name" : undefined}>{escapeInvisible(title)}</h1>
          {lead && <div className="lead">{lead}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {tabs && (
        <nav className="tabs" aria-label={title}>
          {Object.entries(tabs).map(([href, text]) => (
            <Link key={href} href={href} aria-current={href === location ? "page" : undefined}>
              {text}
            </Link>
          ))}
        </nav>
      )}
      {children}
    </>
  );
}

/** A titled card. With `isFlush`, its content reaches the edges, as a table's does. */
export function Panel({
  title,
  aside,
  isFlush,
  children,
}: {
  title: string;
  aside?: ReactNode;
  isFlush?: boolean;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section className={isFlush ? "card flush" : "card stack"} aria-labelledby={id}>
      <div className="card-head">
        <h2 id={id}>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** Labelled values. One that is absent is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
