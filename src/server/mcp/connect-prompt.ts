import { CLIENT_CAPABILITIES_META_KEY } from "@modelcontextprotocol/server";
import type { SourceAccounts } from "../../credentials/accounts/types.ts";
import { randomId } from "../../lib/ids.ts";
import { isJsonObject } from "../../lib/json.ts";
import type { InputRequest } from "../../model/client.ts";
import type { Failure } from "../../model/errors.ts";
import { abilitiesOf } from "./abilities.ts";
import type { Exchange } from "./exchange.ts";
import type { McpParts } from "./parts.ts";

/** How long a 2025 client's user has to answer. */
const answerMs = 300_000;
/** How long a person then has to connect. Clients give up on a request after a minute, and should get the link before. */
const connectMs = 25_000;

/** Asks the person at a client, by URL elicitation, to connect the account that a call lacked. */
export class ConnectPrompt {
  readonly source: SourceAccounts;
  readonly #personId: string;
  readonly #exchange: Exchange;
  readonly #ended = new AbortController();

  private constructor(source: SourceAccounts, personId: string, exchange: Exchange) {
    this.source = source;
    this.#personId = personId;
    this.#exchange = exchange;
    exchange.onHangUp(() => this.#ended.abort());
  }

  /** Returns nothing unless the client takes URL elicitation, and the failure's link is the caller's own. */
  static for({ accounts }: McpParts, exchange: Exchange, { connectUrl }: Failure): ConnectPrompt | undefined {
    const { isModern, meta, peer } = exchange;
    const { personId } = peer.caller;
    const able = isModern
      ? abilitiesOf(meta?.[CLIENT_CAPABILITIES_META_KEY])
      : peer.isJsonOnly
        ? []
        : peer.session?.abilities;
    if (!personId || !able?.includes("url")) return undefined;
    const sources = [...accounts.entries.keys()].map((name) => accounts.find(name));
    const source = sources.find((each) => each?.connectUrl(personId) === connectUrl);
    return source && new ConnectPrompt(source, personId, exchange);
  }

  get request(): InputRequest {
    const message = `Connect your own ${this.source.name} account, so that this call can run as you.`;
    return {
      method: "elicitation/create",
      params: { mode: "url", message, url: this.source.connectUrl(this.#personId) },
    };
  }

  /** Puts the request to a 2025 client, and resolves with whether the person has connected. */
  async ask(): Promise<boolean> {
    const exchange = this.#exchange;
    const { method, params } = this.request;
    const elicitationId = randomId("connect");
    const timer = setTimeout(() => this.#ended.abort(), answerMs).unref();
    const request = { method, params: { ...params, elicitationId } };
    const answer = await exchange.peer.session
      ?.ask(request, (message) => exchange.send(message), this.#ended.signal)
      .catch(() => undefined);
    clearTimeout(timer);
    if (!(await this.connected(answer))) return false;
    exchange.send({ jsonrpc: "2.0", method: "notifications/elicitation/complete", params: { elicitationId } });
    return true;
  }

  /** An accepted request means only that the link was opened, so this waits a while for the account. */
  async connected(answer: unknown): Promise<boolean> {
    const { signal } = this.#ended;
    if (!isJsonObject(answer) || answer.action !== "accept" || signal.aborted) return false;
    let unwatch = (): void => undefined;
    const timer = setTimeout(() => this.#ended.abort(), connectMs).unref();
    return new Promise<boolean>((resolve, reject) => {
      const check = (): void => void this.source.isConnected(this.#personId).then((is) => is && resolve(true), reject);
      unwatch = this.source.watch(this.#personId, check);
      signal.addEventListener("abort", () => resolve(false));
      check();
    })
      .catch(() => false)
      .finally(() => {
        unwatch();
        clearTimeout(timer);
      });
  }
}
