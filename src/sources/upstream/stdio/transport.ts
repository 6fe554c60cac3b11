import type { Readable } from "node:stream";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import type { CredentialProvider } from "../../../credentials/provider.ts";
import { throttle } from "../../../isolation/launcher/launch.ts";
import type { OutputTail } from "../../../isolation/launcher/output-tail.ts";
import type { ProcessGroup } from "../../../isolation/launcher/process-group.ts";
import { messageOf } from "../../../lib/errors.ts";
import { LineReader } from "../../../lib/lines.ts";
import { atLull } from "../../../lib/lull.ts";
import { lostReply, tooLarge, Unreachable } from "../errors.ts";
import { Inbox, replyIdIn, sliceBytes } from "../inbox.ts";
import type { Upstream } from "../upstream.ts";
import { DirectCalls } from "./direct-calls.ts";
import { launchServer } from "./launch.ts";

const maxUnsent = 64 * 1024;

/** MCP over a program's stdin and stdout. Unlike the SDK's, it skips output that is not a message. */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Why it closed, unless we closed it. */
  exitReason?: string;
  readonly direct: DirectCalls = new DirectCalls((message) => this.#write(message));
  readonly #upstream: Upstream;
  readonly #credentials: CredentialProvider;
  readonly #tail: OutputTail;
  readonly #inbox = new Inbox((junk) => this.#junk.push(junk));
  /** Batched, since adding to the tail copies it. */
  readonly #junk: string[] = [];
  /** These lines go out in one write, which wakes the program once. */
  #unsent = "";
  #launching?: Promise<ProcessGroup>;
  #group?: ProcessGroup;
  #isClosing = false;
  #hasAnswered = false;

  constructor(upstream: Upstream, credentials: CredentialProvider, tail: OutputTail) {
    this.#upstream = upstream;
    this.#credentials = credentials;
    this.#tail = tail;
  }

  async start(): Promise<void> {
    const { command = "", args, cwd = this.#upstream.folder, maxMessageBytes } = this.#upstream.settings;
    this.#launching = this.#credentials
      .get()
      .then(({ env }) => launchServer(this.#upstream, { command, args, cwd, env }, this.#tail));
    const group = await this.#launching.catch((error: unknown) => Promise.reject(new Unreachable(messageOf(error))));
    this.#group = group;
    const { stdout } = group.leader;
    const lines = new LineReader(maxMessageBytes, {
      line: (text) => this.#read(text),
      tooLong: (head, tail) => {
        const id = replyIdIn(head, tail);
        if (id !== undefined) this.#deliver(lostReply(id, tooLarge(maxMessageBytes)));
      },
      endless: () => {
        this.exitReason ??= tooLarge(maxMessageBytes);
        stdout.destroy();
      },
    });
    stdout.on("data", (chunk: Buffer) => this.#take(chunk, stdout, lines)).once("close", () => void group.end(true));
    void group.ended.then((how) => {
      if (!this.#isClosing) this.exitReason ??= `it ${how}`;
      this.onclose?.();
      this.direct.failAll();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#write(message);
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.#flush();
    const group = await this.#launching?.catch(() => undefined);
    await group?.end(this.#hasAnswered);
  }

  #write(message: JSONRPCMessage): void {
    const stdin = this.#group?.leader.stdin;
    if (!stdin?.writable) throw new Unreachable("its process has ended");
    if ("method" in message) {
      if ("id" in message) this.#inbox.expectReply();
    } else if (stdin.writableLength + this.#unsent.length > this.#upstream.settings.maxMessageBytes) {
      // A program that asks without reading our answers must not fill our memory.
      return;
    }
    if (!this.#unsent) atLull(() => this.#flush());
    this.#unsent += `${JSON.stringify(message)}\n`;
    if (this.#unsent.length > maxUnsent) this.#flush();
  }

  #flush(): void {
    const stdin = this.#group?.leader.stdin;
    if (this.#unsent && stdin?.writable) stdin.write(this.#unsent);
    this.#unsent = "";
  }

  #take(chunk: Buffer, stdout: Readable, lines: LineReader): void {
    for (let start = 0; start < chunk.length; start += sliceBytes) {
      lines.push(chunk.subarray(start, start + sliceBytes));
      const pauseMs = this.#inbox.pauseMs();
      // The output of a process that has exited is bounded, and may hold its last replies.
      if (pauseMs === 0 || this.#group?.leader.exitCode !== null) continue;
      throttle(stdout, pauseMs);
      stdout.unshift(chunk.subarray(start + sliceBytes));
      break;
    }
    if (this.#junk.length > 0) this.#tail.add(`${this.#junk.splice(0).join("\n")}\n`);
  }

  #read(line: string): void {
    const message = this.#inbox.read(line);
    if (!message) return;
    this.#hasAnswered = true;
    this.#deliver(message);
  }

  #deliver(message: JSONRPCMessage): void {
    if (!this.direct.settle(message)) this.onmessage?.(message);
  }
}
