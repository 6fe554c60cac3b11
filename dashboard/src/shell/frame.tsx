import { CircleUser, LogOut } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link, useLocation } from "wouter";
import { escapeInvisible } from "../../../src/lib/invisible.ts";
import { useLiveUpdates } from "../api/live.ts";
import { useStatus } from "../api/queries.ts";
import { Notice } from "../ui/states.tsx";
import { Toasts, toast } from "../ui/toast.tsx";
import logo from "./logo.svg";
import { missingAbilities, sections } from "./sections.ts";
import { signOut } from "./sign-in.tsx";
import { ThemeButton } from "./theme.tsx";

export function Frame({ isOffline, children }: { isOffline: boolean; children: ReactNode }): ReactNode {
  const {
    name,
    version,
    operator,
    can,
    pending_approvals: pending,
    held_tools: held,
    auto_approve: isUngated,
    has_own_accounts: hasAccounts,
  } = useStatus();
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  useLiveUpdates();
  // As after a page load: at the top, with the keyboard on the page and not on the link that led there.
  useEffect(() => {
    if (location === "/") return;
    scrollTo(0, 0);
    // On a phone the links scroll sideways.
    document.querySelector(".sidebar nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
    main.current?.focus({ preventScroll: true });
  }, [location]);

  return (
    <div className="frame">
      <header className="sidebar">
        <div className="brand">
          <img src={logo} alt="" width={30} height={30} />
          <div className="clipped">
            <strong>{name}</strong>
            <small>Toolkeep {version}</small>
          </div>
        </div>
        <nav aria-label="Pages">
          {sections
            .filter(({ paths }) => !missingAbilities(paths[0], can) && (hasAccounts || paths[0] !== "connections"))
            .map(({ title, Icon, paths }) => (
              <Link
                key={title}
                href={`/${paths[0]}`}
                aria-current={paths.includes(location.split("/")[1] ?? "") ? "page" : undefined}
              >
                <Icon />
                <span>{title}</span>
                <Count of={title === "Approvals" ? pending : title === "MCP servers" ? held : 0} />
              </Link>
            ))}
        </nav>
        <div className="account">
          <Link href="/account" title="Your account" aria-current={location === "/account" ? "page" : undefined}>
            <CircleUser />
            <bdi className="clipped">{escapeInvisible(operator)}</bdi>
          </Link>
          <ThemeButton />
          <button
            type="button"
            className="quiet icon"
            title="Sign out"
            aria-label="Sign out"
            onClick={() => signOut().catch(toast)}
          >
            <LogOut />
          </button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        {isOffline && (
          <Notice tone="bad">The gateway is not answering, so this page may be out of date. Trying again…</Notice>
        )}
        {isUngated && can.length > 0 && (
          <Notice tone="warn">
            <code>mcp_provider.auto_approve</code> is on: gated tools run for every MCP caller without approval.
          </Notice>
        )}
        {children}
      </main>
      <Toasts />
    </div>
  );
}

/** How many things wait for the operator on a page. */
function Count({ of: count }: { of: number }): ReactNode {
  return count > 0 && <span className="count">{count > 999 ? "999+" : count}</span>;
}
