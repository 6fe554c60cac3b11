import type { Sighting } from "./destination.ts";

/** The policy's answer about a call. */
export interface Decision {
  /** `approve` means that a human must. */
  readonly effect: "allow" | "deny" | "approve";
  /** What decided it, such as `tier`, `risk` or a condition's text. The audit trail keeps these. */
  readonly rules: readonly string[];
  /** For `deny`: the one of `policy.rules` that the caller is told of. */
  readonly rule?: string;
  /** For `deny`: the error's code, where it is not `FORBIDDEN`. */
  readonly code?: "NETWORK_BLOCKED";
  /** What a denied caller is told. */
  readonly message?: string;
  /** For `approve`: what one request must satisfy, all of it. For a nested call's denial: what grants could meet. */
  readonly gates?: readonly Gate[];
  /** The call's destinations that are not known. */
  readonly destinations?: readonly UnknownDestination[];
}

/** One reason why a call needs approval, and whose approval meets it. */
export interface Gate {
  /** `tool` is the tool's own risk, mode or `when`. `rule` is one of `policy.rules`. */
  readonly kind: "tool" | "rule" | "destination";
  /** Its name in `Decision.rules`. */
  readonly rule: string;
  /** Role names, and `requester`. Absent when anyone who can approve will do. */
  readonly approvers?: readonly string[];
  /** How many distinct people must approve. */
  readonly quorum: number;
  readonly message?: string;
}

/** In `approvers`, the person for whom the caller acts. */
export const requester = "requester";

/** An argument that names a receiver of money, data or access whom this caller is not known to use. */
export interface UnknownDestination {
  /** The dotted path of the argument. */
  readonly path: string;
  readonly value: string;
  readonly firstSeen?: Sighting;
}

/** The rule of a gated call that `mcp_provider.auto_approve` let through. */
export const autoApproveRule = "auto_approve";
