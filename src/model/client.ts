import type { JsonObject } from "../lib/json.ts";
import { ToolError } from "./errors.ts";
import { compileSchema } from "./schema/schema.ts";
import type { Infer, Schema } from "./schema/types.ts";

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** A request for input, as MCP defines it. */
export interface InputRequest {
  method: "elicitation/create" | "sampling/createMessage" | "roots/list";
  params?: JsonObject;
  /** The request's key for a 2026 client. The default is derived from its content. */
  key?: string;
}

/** From the least severe to the most. */
export const messageLevels = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"] as const;
export type MessageLevel = (typeof messageLevels)[number];

/** The channel back to the caller. A front end provides the members that its client supports. */
export interface Client {
  /** The request's `_meta`. */
  readonly meta?: JsonObject;
  /** What it may be asked, as MCP's client capabilities. */
  readonly capabilities?: JsonObject;
  progress?(update: Progress): void;
  tell?(message: string, level: MessageLevel): void;
  ask?(request: InputRequest): Promise<JsonObject>;
  /** Answers the request with a task, while the call goes on. It may be called more than once. */
  becomeTask?(): void;
}

export interface Ask {
  /** Asks the person at the client to fill in a form. Returns `undefined` if they decline. */
  <Form extends Schema>(message: string, form: Form): Promise<Infer<Form> | undefined>;
  /** Sends one of MCP's requests for input as it is, and returns the client's result. */
  (request: InputRequest): Promise<JsonObject>;
}

/** Makes `ctx.ask`. */
export function askThrough(client: Client | undefined): Ask {
  async function ask(question: string | InputRequest, form?: Schema): Promise<unknown> {
    if (!client?.ask)
      throw new ToolError("INVALID_INPUT", "This tool needs to ask for input, and this client cannot be asked.");
    if (typeof question !== "string") return client.ask(question);
    const schema = compileSchema(form, "input");
    const { properties, required } = schema.inlined;
    const params = { message: question, requestedSchema: { type: "object", properties, required } };
    const reply = await client.ask({ method: "elicitation/create", params });
    if (reply.action !== "accept") return undefined;
    const checked = await schema.check(reply.content ?? {});
    if (checked.ok) return checked.value;
    throw ToolError.from(checked.error);
  }
  return ask as Ask;
}
