import type { FieldMessages } from "../../../src/model/errors.ts";

export class ApiError extends Error {
  /** 0 when no answer came. */
  readonly status: number;
  readonly detail: FieldMessages;

  constructor(status: number, message: string, detail: FieldMessages = {}) {
    super(message);
    this.status = status;
    this.detail = detail;
  }

  /** The gateway said no. After any other failure, a change may still have been made. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500;
  }
}

export type Parameters = Record<string, string | number | null | undefined>;

/** A path with each value in it encoded: path`tools/${name}`. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value.toWellFormed())));
}

export function withQuery(route: string, parameters: Parameters): string {
  const given = Object.entries(parameters).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return given.length > 0 ? `${route}?${new URLSearchParams(given)}` : route;
}

/** Sends a request to the admin API. Any failure is an `ApiError` whose message can be shown. */
export async function request<Answer = void>(
  method: string,
  route: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Answer> {
  const content = body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const doubt = method === "GET" ? "" : " This may still have taken effect, so look before you repeat it.";
  const response = await fetch(`api/${route}`, { method, signal, ...content }).catch(() => {
    throw new ApiError(0, `The gateway cannot be reached.${doubt}`);
  });
  const answer = await response.json().catch(() => undefined);
  if (response.ok && (answer !== undefined || response.status === 204)) return answer;
  const message =
    answer?.error ?? `The gateway, or a proxy before it, answered ${response.status} without JSON.${doubt}`;
  throw new ApiError(response.status, message, answer?.detail);
}

/** A mistake in a form that the page finds itself. It is shown as one from the gateway is. */
export function invalidField(field: string, message: string): ApiError {
  return new ApiError(400, message, { [field]: [message] });
}
