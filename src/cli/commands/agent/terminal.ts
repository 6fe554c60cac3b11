import { createInterface, type Interface } from "node:readline";
import type { RunEvent } from "../../../features/agent/watcher.ts";
import { escapeInvisible, escapeInvisibleLines } from "../../../lib/invisible.ts";

export interface Streams {
  stdin: NodeJS.ReadableStream & { isTTY?: boolean };
  stdout: { write(text: string): unknown; isTTY?: boolean };
  stderr: NodeJS.WritableStream;
}

const maxArgumentsLength = 200;

/** Where a run is shown and its approvals are asked for. The model's text goes to stdout, and all else to stderr. */
export class Terminal {
  readonly #streams: Streams;
  readonly #controller = new AbortController();
  /** Open throughout, so that what is typed before a question is asked never answers it. */
  readonly #keyboard: Interface | undefined;
  #text = "";

  constructor(streams: Streams) {
    this.#streams = streams;
    this.#keyboard = streams.stdin.isTTY
      ? createInterface({ input: streams.stdin, output: streams.stderr, prompt: "" })
      : undefined;
    // Ctrl-C closes it too.
    this.#keyboard?.on("close", () => this.#controller.abort());
  }

  get hasPerson(): boolean {
    return this.#keyboard !== undefined;
  }

  /** Aborts when the person has left. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  show(event: RunEvent): void {
    if (event.type === "text") this.write(event.text);
    else if (event.type === "retry") this.remark("The model's provider failed. Trying again.");
    else if (event.type === "call") {
      const { tool, args } = event;
      this.remark(
        escapeInvisible(
          `→ ${tool} ${args.length > maxArgumentsLength ? `${args.slice(0, maxArgumentsLength)}…` : args}`,
        ),
      );
    } else {
      const { outcome } = event;
      const lines = outcome.ok ? (outcome.notes ?? []) : [`${outcome.error.code}: ${outcome.error.message}`];
      for (const line of lines) this.remark(escapeInvisible(`  ${line}`));
    }
  }

  /** Piped text is data, and goes on unchanged. */
  write(text: string): void {
    const { stdout } = this.#streams;
    this.#text += text;
    stdout.write(stdout.isTTY ? text.split("\t").map(escapeInvisibleLines).join("\t") : text);
  }

  /** Shows an answer, unless it was streamed: one that another process made was not. */
  conclude(answer: string): void {
    if (this.#text !== answer) this.write(answer);
    this.#endText();
  }

  remark(text: string): void {
    this.#endText();
    this.#streams.stderr.write(`${escapeInvisibleLines(text)}\n`);
  }

  /** Returns the person's reply, or nothing when there is no person or they have left. */
  ask(question: string): Promise<string | undefined> {
    const { signal } = this;
    return new Promise((resolve) => {
      const leave = (): void => resolve(undefined);
      if (!this.#keyboard || signal.aborted) return leave();
      signal.addEventListener("abort", leave, { once: true });
      // Drops a line that was begun and not entered.
      if (this.#keyboard.line) this.#keyboard.write(null, { ctrl: true, name: "u" });
      this.#keyboard.question(question, (reply) => {
        signal.removeEventListener("abort", leave);
        resolve(reply.trim());
      });
    });
  }

  /** What the person says, or the lines of piped input. */
  async *prompts(): AsyncGenerator<string> {
    if (!this.#keyboard) yield* createInterface({ input: this.#streams.stdin, signal: this.signal });
    for (let line = await this.ask("> "); line !== undefined; line = await this.ask("> ")) yield line;
  }

  close(): void {
    this.#controller.abort();
    this.#keyboard?.close();
  }

  #endText(): void {
    if (this.#text && !this.#text.endsWith("\n")) this.#streams.stdout.write("\n");
    this.#text = "";
  }
}
