import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { addressOf, localPathOf } from "../config/address.ts";
import type { Host } from "../features/feature.ts";
import { issuerOf } from "../identity/oauth/server-metadata.ts";
import type { AdminParts } from "./admin/parts.ts";
import { openListener } from "./listener.ts";
import type { Endpoint } from "./mcp/http/endpoint.ts";
import type { Dashboard } from "./mounted-dashboard.ts";
import { answerProbe, answerWellKnown } from "./probes.ts";

export interface ListenOptions {
  /** 0 takes any free port. */
  port?: number;
  host?: string;
}

export interface Listening {
  /** The origin, with no path. */
  readonly url: string;
  readonly mcpUrl: string;
  readonly port: number;
  /** Stops this server once its calls in flight have their answers. The gateway stays open. */
  close(): Promise<void>;
}

/** Time for the answers of calls that were stopped at the end of the drain. */
const graceSeconds = 1;

/** A gateway's HTTP servers, and its endpoint for apps to mount. The MCP SDK loads when one of them is first used. */
export class HttpServer {
  readonly #host: Host;
  readonly #stops = new Set<() => unknown>();
  #mounted?: Promise<Endpoint>;
  #dashboard?: Promise<Dashboard>;
  #stopped?: Promise<unknown>;

  readonly dashboard: Dashboard = {
    handler: async (request, response) => (await this.#mountedDashboard()).handler(request, response),
    fetch: async (request, env) => (await this.#mountedDashboard()).fetch(request, env),
  };

  constructor(host: Host) {
    this.#host = host;
    const stop = (): Promise<unknown> => {
      this.#stopped ??= Promise.all([...this.#stops].map((each) => each()));
      return this.#stopped;
    };
    host.shutdown.beforeDrain(() => void stop());
    host.shutdown.afterDrain(stop);
  }

  async listen(options: ListenOptions = {}): Promise<Listening> {
    const { server } = this.#host.config.settings;
    const { host = server.host, port: wanted = server.port } = options;
    const endpoint = await this.#openEndpoint(false);
    const closing = new AbortController();
    const route = this.#lazyRouter(host, closing.signal);
    const listener = await openListener(host, wanted, (request, response) => {
      const path = pathOf(request.url);
      // MCP skips the router, whose cost would show in every call.
      if (isMcpPath(path)) return void endpoint.handleNode(request, response);
      const local = localPathOf(path, this.#host.settings());
      if (isMcpPath(local)) void endpoint.handleNode(request, response);
      else if (local === "/healthz" || local === "/readyz") void answerProbe(this.#host, local, response);
      else route(request, response);
    }).catch((error: unknown) => {
      endpoint.close();
      throw error;
    });
    let closed: Promise<void> | undefined;
    const close = (): Promise<void> => {
      endpoint.close();
      closing.abort();
      closed ??= listener.close(this.#host.settings().server.drainSeconds + graceSeconds);
      return closed;
    };
    if (this.#stopped) {
      await close();
      throw new Error("The gateway is closed, so it cannot listen.");
    }
    this.#stops.add(close);
    const { port } = listener;
    // Without public_url, the OAuth server's endpoints and people's links to connect are made from this address.
    const makesLinks = issuerOf(this.#host.settings()) || this.#host.accounts.entries.size > 0;
    if (!server.publicUrl && makesLinks) this.#host.setListenAddress({ host, port });
    const url = addressOf({ server: { ...server, publicUrl: undefined, host, port } });
    return { url, mcpUrl: `${url}/mcp`, port, close };
  }

  async handleNode(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const known = answerWellKnown(this.#host, pathOf(Object(request).originalUrl ?? request.url));
    if (!known) return (await this.#mountedEndpoint()).handleNode(request, response);
    response.writeHead(known.status, Object.fromEntries(known.headers)).end(await known.text());
  }

  async handleWeb(request: Request): Promise<Response> {
    const known = answerWellKnown(this.#host, new URL(request.url).pathname);
    return known ?? (await this.#mountedEndpoint()).handleWeb(request);
  }

  /** The router's code loads with the first request that needs it. */
  #lazyRouter(host: string, closing: AbortSignal): RequestListener {
    let listener: Promise<RequestListener> | undefined;
    return (request, response) => {
      listener ??= import("./router.ts").then(({ routerListener }) => routerListener(this.#partsFor(host, closing)));
      listener
        .then((answer) => answer(request, response))
        .catch((err: unknown) => {
          this.#host.log.error({ err }, "A request could not be routed.");
          response.destroy();
        });
    };
  }

  #partsFor(host: string, closing: AbortSignal): AdminParts {
    const gateway = this.#host;
    return {
      ...gateway,
      get config() {
        return gateway.config;
      },
      host,
      closing,
    };
  }

  #mountedDashboard(): Promise<Dashboard> {
    this.#dashboard ??= import("./mounted-dashboard.ts").then(({ mountedDashboard }) => {
      const closing = new AbortController();
      if (this.#stopped) closing.abort();
      this.#stops.add(() => closing.abort());
      // The app may listen on any address, so nothing is allowed that needs loopback.
      return mountedDashboard(this.#partsFor("0.0.0.0", closing.signal));
    });
    return this.#dashboard;
  }

  #mountedEndpoint(): Promise<Endpoint> {
    this.#mounted ??= this.#openEndpoint(true);
    return this.#mounted;
  }

  async #openEndpoint(isMounted: boolean): Promise<Endpoint> {
    const { Endpoint } = await import("./mcp/http/endpoint.ts");
    const endpoint = new Endpoint(this.#host, { isMounted });
    if (this.#stopped) endpoint.close();
    this.#stops.add(() => endpoint.close());
    return endpoint;
  }
}

function isMcpPath(path: string): boolean {
  return path === "/mcp" || path === "/mcp/";
}

function pathOf(url: string = "/"): string {
  const query = url.indexOf("?");
  return query < 0 ? url : url.slice(0, query);
}
