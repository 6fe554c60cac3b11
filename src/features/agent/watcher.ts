import type { Client } from "../../model/client.ts";
import type { Outcome } from "../../model/outcome.ts";

/** What a run does, as it happens. `args` is redacted JSON. After a `retry`, the model's reply begins again. */
export type RunEvent =
  | { type: "text"; text: string }
  | { type: "retry" }
  | { type: "call"; tool: string; args: string }
  | { type: "result"; outcome: Outcome };

/** An in-process client, such as a terminal, that gets the events of the run that it begins or resumes. */
export interface Watcher extends Client {
  /** Its prompts are the lines of a chat. */
  readonly isChat: boolean;
  watch(event: RunEvent): void;
}

export function isWatcher(client: Client | undefined): client is Watcher {
  return client !== undefined && "watch" in client;
}
