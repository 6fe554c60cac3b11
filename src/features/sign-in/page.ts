import { createHash } from "node:crypto";
import type { Context } from "hono";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";

export interface Page {
  title: string;
  /** Text, or markup from hono's `html` tag, which escapes what it is given. */
  body: string | ReturnType<typeof html>;
  status?: ContentfulStatusCode;
  /** The one script that may run. It is not escaped, so it must be a constant. */
  script?: string;
}

const style = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
main { max-width: 32rem; margin: 12vh auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.25 }
button { font: inherit; padding: .5rem 1.5rem; margin-right: .5rem; border: 1px solid GrayText; border-radius: 6px; cursor: pointer }
label input { display: block; box-sizing: border-box; width: 100%; font: inherit; padding: .5rem }
button.primary { background: #1d4ed8; border-color: #1d4ed8; color: white }`;

/** A small page that needs nothing of the dashboard. It loads nothing, and is neither cached nor framed. */
export async function renderPage({
  title,
  body,
  script,
}: Page): Promise<{ text: string; headers: Record<string, string> }> {
  const text = await html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<title>${title} · Toolkeep</title>
<style>${raw(style)}</style>
</head>
<body>
<main><h1>${title}</h1>${typeof body === "string" ? html`<p>${body}</p>` : body}</main>
${script && html`<script>${raw(script)}</script>`}
</body>
</html>
`;
  // There is no form-action: browsers apply it to the redirect that takes a consent back to its client.
  const policy = [
    "default-src 'none'",
    `style-src ${hashOf(style)}`,
    ...(script ? [`script-src ${hashOf(script)}`] : []),
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ];
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policy.join("; "),
    "cache-control": "no-store",
    // With no-referrer, a form's own Origin would be "null". The page says so too, since a proxy may replace this.
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
  };
  return { text: String(text), headers };
}

/** Answers a request with a page. */
export async function page(c: Context, content: Page): Promise<Response> {
  const { text, headers } = await renderPage(content);
  return c.body(text, content.status ?? 200, headers);
}

function hashOf(source: string): string {
  return `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
}
