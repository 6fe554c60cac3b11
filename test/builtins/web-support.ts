import { text } from "node:stream/consumers";
import { serveHttp } from "../support/gateway.ts";

export const reply =
  (body, type = "text/html", status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, { "content-type": type, ...headers }).end(body);

export const json = (value, status = 200, headers = {}) =>
  reply(JSON.stringify(value), "application/json", status, headers);

export const redirect = (location, status = 302) => reply("", "text/plain", status, { location });

/** A server on loopback that answers by path, and keeps what it was asked. */
export async function site(routes) {
  const asked = [];
  const served = await serveHttp(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://site");
    const { method, headers } = request;
    asked.push({ method, headers, path: pathname, query: Object.fromEntries(searchParams), body: await text(request) });
    (routes[pathname] ?? reply("<h1>Not found</h1>", "text/html", 404))(response);
  });
  return { ...served, asked, routes };
}

/** What the model reads: the result once it has been JSON. */
export const sent = (outcome) => JSON.parse(JSON.stringify(outcome.ok ? outcome.value : outcome.error));

/** A PDF with one page for each content stream. */
export function pdfOf(streams, filter = "") {
  const kids = streams.map((_, at) => `${5 + 2 * at} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${kids}] /Count ${streams.length} /MediaBox [0 0 600 800] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    "<< /Title (Annual report) >>",
    ...streams.flatMap((stream, at) => [
      `<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> /Contents ${6 + 2 * at} 0 R >>`,
      `<< /Length ${stream.length} ${filter} >>\nstream\n${stream}\nendstream`,
    ]),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R /Info 4 0 R >>\nstartxref\n${file.length}\n%%EOF`;
  return reply(Buffer.from(file + table + trailer, "latin1"), "application/pdf");
}
