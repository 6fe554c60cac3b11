import type { IncomingMessage, ServerResponse } from "node:http";
import { GrantService } from "../features/approvals/grants/service.ts";
import { ApprovalService } from "../features/approvals/service.ts";
import { auditFeature } from "../features/audit/audit.ts";
import { CallLog } from "../features/audit/calls.ts";
import type { Tokens } from "../identity/tokens.ts";
import { messageOf } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import type { ArgumentsOf, ResultOf } from "../model/context.ts";
import { nameOf, type ToolDefinition } from "../model/definition.ts";
import { failure, type Outcome } from "../model/outcome.ts";
import { type CallerInput, localCaller, toCaller } from "../model/principal.ts";
import type { Middleware } from "../pipeline/stages/middleware.ts";
import { HttpServer, type Listening, type ListenOptions } from "../server/http.ts";
import type { Dashboard } from "../server/mounted-dashboard.ts";
import { type Core, openCore } from "./core.ts";
import type { GatewayOptions, Registrable } from "./options.ts";
import { startUpkeep } from "./upkeep.ts";

export interface CallOptions {
  /** Default: the `local` caller, of tier `read_write`. */
  caller?: CallerInput;
  /** Cancels the call. */
  signal?: AbortSignal;
}

export interface Gateway {
  /** Makes one call through the pipeline. It never rejects. */
  call<Definition extends ToolDefinition>(
    tool: Definition,
    args: ArgumentsOf<Definition>,
    options?: CallOptions,
  ): Promise<Outcome<ResultOf<Definition>>>;
  call(name: string, args?: JsonObject, options?: CallOptions): Promise<Outcome>;

  /** Adds definitions and tells connected clients. Throws at once on a name that is taken; the promise is for services. */
  register(...definitions: Registrable[]): Promise<void>;
  /** Removes a hand-written tool, resource or prompt. Says whether there was one. */
  unregister(definition: string | { name: string }): boolean;
  /** Tells the clients that subscribed to a resource that it has changed. */
  resourceUpdated(uri: string): void;
  /** Adds middleware. It runs after validation and permissions, and before approval. */
  use(stage: Middleware): Gateway;

  /** The approval queue, from the operator's side. Never put these within a caller's reach. */
  readonly approvals: Pick<ApprovalService, "list" | "get" | "approve" | "reject">;
  readonly grants: Pick<GrantService, "list" | "revoke">;
  readonly tokens: Pick<Tokens, "create" | "list" | "rotate" | "revoke">;
  /** The audit trail. */
  readonly calls: Pick<CallLog, "list" | "get">;

  /** Serves `/mcp`, `/healthz` and `/readyz`. The defaults come from `server` in the config. */
  listen(options?: ListenOptions | number): Promise<Listening>;
  /** Answers MCP at whatever path of a Node app it is mounted on. */
  readonly handler: (request: IncomingMessage, response: ServerResponse) => Promise<void>;
  /** The same, for an app built on web requests. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** The dashboard, the admin API, sign-in and the OAuth server, to mount at the path of `server.public_url`. */
  readonly dashboard: Dashboard;

  /** Waits for calls in flight, writes the audit trail, and frees everything. */
  close(): Promise<void>;
}

const coreKey = Symbol.for("toolkeep.core");

/** Starts a gateway. It rejects on a bad config, a module that fails to load, or two hand-written tools of one name. */
export function createGateway(options: GatewayOptions = {}): Promise<Gateway> {
  return openGateway(options, true);
}

/** The CLI passes `false`: its config names every tool, so an override that guards none is refused. */
export async function openGateway(options: GatewayOptions, mayRegisterLater: boolean): Promise<Gateway> {
  const core = await openCore(options, mayRegisterLater);
  startUpkeep(core, options);
  const http = new HttpServer(core);
  const calls = new CallLog(core.store);
  const { trail } = core.features.get(auditFeature);

  function call(tool: string | ToolDefinition, args?: unknown, { caller, signal }: CallOptions = {}): Promise<Outcome> {
    try {
      // Checked before the call begins: afterwards a write would run and be reported as refused.
      if (signal && !signal.addEventListener) throw new TypeError("signal must be an AbortSignal.");
      return core.pipeline.call(
        { tool: nameOf(tool), args, caller: caller ? toCaller(caller) : localCaller(), entry: "library" },
        signal,
      );
    } catch (error) {
      return Promise.resolve(failure("INVALID_INPUT", messageOf(error)));
    }
  }

  const gateway: Gateway = {
    call: call as Gateway["call"],
    register: (...definitions) => core.registration.add(definitions, "gateway.register"),
    unregister: (definition) => core.registry.remove(nameOf(definition)),
    resourceUpdated: (uri) => core.registry.announce({ type: "resourceUpdated", uri }),
    use(stage) {
      core.pipeline.use(stage);
      return gateway;
    },
    approvals: new ApprovalService(core, "library"),
    grants: new GrantService(core),
    tokens: core.tokens,
    calls: {
      list: (filter, limit) => trail.flush().then(() => calls.list(filter, limit)),
      get: (id) => trail.flush().then(() => calls.get(id)),
    },
    listen: (where) => http.listen(typeof where === "number" ? { port: where } : where),
    handler: (request, response) => http.handleNode(request, response),
    fetch: (request) => http.handleWeb(request),
    dashboard: http.dashboard,
    close: core.close,
  };
  return Object.defineProperty(gateway, coreKey, { value: core });
}

/** The parts behind a gateway, for the CLI and the framework adapters. */
export function coreOf(gateway: Gateway): Core {
  return Reflect.get(gateway, coreKey);
}
