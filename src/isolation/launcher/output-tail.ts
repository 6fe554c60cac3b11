import type { Scrubber } from "../../lib/secrets.ts";

const maxLines = 30;
const maxLength = 2000;
/** Longer than what is shown, so that a secret is not cut in half before it is scrubbed. */
const keptLength = 8 * maxLength;

/** The end of what a program wrote besides its messages. */
export class OutputTail {
  readonly #secrets: Scrubber;
  #text = "";

  constructor(secrets: Scrubber) {
    this.#secrets = secrets;
  }

  add(text: string): void {
    this.#text = (this.#text + text).slice(-keptLength);
  }

  get text(): string | undefined {
    const end = this.#secrets.scrub(this.#text).trim().slice(-maxLength);
    return end.split("\n").slice(-maxLines).join("\n") || undefined;
  }
}
