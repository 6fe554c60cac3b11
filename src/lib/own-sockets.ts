import { Socket } from "node:net";

/**
 * A socket to a host that the operator configured, such as the store or the mail server. The egress guard leaves it alone
 * even when a tool's call is what opens it.
 */
export class OwnSocket extends Socket {}
