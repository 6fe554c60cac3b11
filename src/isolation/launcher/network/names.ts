import type { Socket } from "node:dgram";
import dns from "dns-packet";
import { canonicalHost } from "../../../lib/host-patterns.ts";

const maxNames = 2 ** 16;
const noSuchName = 3;

/**
 * A sandbox's name server. It looks nothing up: each listed name gets a loopback address of its own, by which a
 * connection is known to be for that name.
 */
export class Names {
  readonly #addresses = new Map<string, string>();
  readonly #names = new Map<string, string>();
  readonly #admits: (name: string) => boolean;

  constructor(admits: (name: string) => boolean) {
    this.#admits = admits;
  }

  nameAt(address: string): string | undefined {
    return this.#names.get(address);
  }

  serve(socket: Socket): void {
    socket.on("message", (query, { address, port }) => {
      try {
        socket.send(this.#answer(dns.decode(query)), port, address);
      } catch {
        // A malformed query gets no answer.
      }
    });
  }

  #answer({ id, questions = [] }: dns.Packet): Buffer {
    const { name = "", type } = questions[0] ?? {};
    const data = this.#addressOf(canonicalHost(name));
    const answers: dns.Answer[] = data && type === "A" ? [{ type, name, ttl: 60, data }] : [];
    const flags = dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | (data ? 0 : noSuchName);
    return dns.encode({ type: "response", id, flags, questions: questions.slice(0, 1), answers });
  }

  #addressOf(name: string): string | undefined {
    const { size } = this.#names;
    if (!this.#addresses.has(name) && size < maxNames && this.#admits(name)) {
      const address = `127.200.${size >> 8}.${size & 255}`;
      this.#addresses.set(name, address);
      this.#names.set(address, name);
    }
    return this.#addresses.get(name);
  }
}
