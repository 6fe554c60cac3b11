import type { McpServerSettings } from "../../../config/sections/mcp-servers.ts";
import { ToolError } from "../../../model/errors.ts";
import type { Session } from "./session.ts";

const defaultMax = { processes: 100, sessions: 1000 };
const retryAfterSeconds = 5;

/** Counts a server's sessions against `max_sessions`, each from before it starts until its process has ended. */
export class SessionPool {
  readonly max: number;
  readonly noun: keyof typeof defaultMax;
  readonly #server: string;
  readonly #sessions = new Set<Session>();

  constructor({ name, url, maxSessions }: McpServerSettings) {
    this.#server = name;
    this.noun = url ? "sessions" : "processes";
    this.max = maxSessions ?? defaultMax[this.noun];
  }

  get size(): number {
    return this.#sessions.size;
  }

  /**
   * Starts a session, after its person's `previous` one has ended unless that still has calls. At the cap it takes
   * the place of the one that has been idle longest. Throws `RATE_LIMITED` if none is idle.
   */
  start(session: Session, previous?: Session): void {
    const isReplacing = previous && this.#sessions.has(previous) && !previous.isBusy;
    const leaving = isReplacing ? previous : this.size < this.max ? undefined : this.#idlest();
    if (leaving) this.#sessions.delete(leaving);
    this.#sessions.add(session);
    session.start(Promise.resolve(leaving?.close()), () => this.#sessions.delete(session));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#sessions].map((session) => session.close()));
  }

  #idlest(): Session {
    let idlest: Session | undefined;
    for (const session of this.#sessions) {
      if (session.isBusy) continue;
      if (session.isEnding) return session;
      if (!idlest || session.usedAt < idlest.usedAt) idlest = session;
    }
    if (idlest) return idlest;
    const limit = `its limit of ${this.max} (max_sessions), and all are in use`;
    const message = `${this.#server} did not run the call: people's ${this.noun} are at ${limit}. Try again shortly.`;
    throw new ToolError("RATE_LIMITED", message, { retryAfterSeconds });
  }
}
