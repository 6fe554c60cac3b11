/** Whether the client takes a JSON answer. With no `Accept` it takes anything. */
export function acceptsJson(accept: string | null | undefined): boolean {
  return !accept || /application\/(?:json|\*)|\*\/\*/i.test(accept);
}

/** Only a client that names streams gets one: a wildcard is what a plain HTTP client sends, and it expects JSON. */
export function acceptsEvents(accept: string | null | undefined): boolean {
  return accept?.includes("text/event-stream") ?? false;
}

/** Whether `Accept-Encoding` names gzip, with any weight but 0. */
export function acceptsGzip(encodings: string = ""): boolean {
  return /\bgzip\b(?! *; *q=0(?:\.0*)? *(?:,|$))/i.test(encodings);
}
