import { readdir, readFile } from "node:fs/promises";
import { type Context, Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { basePathOf } from "../../config/address.ts";
import type { AdminEnv } from "../../features/routes.ts";
import { packageRoot } from "../../package.ts";
import type { AdminParts } from "./parts.ts";

const built = new URL("dist/dashboard/", packageRoot);

/** Only these give the app, so that a client which probes for OAuth metadata or an SSE endpoint gets a 404. */
const pageNames = [
  "approvals",
  "overview",
  "tools",
  "overrides",
  "policy",
  "destinations",
  "connections",
  "servers",
  "people",
  "tokens",
  "calls",
  "runs",
  "events",
  "account",
];

/** The built dashboard. Its files hold no data, so they need no sign-in. */
export function pages({ settings }: AdminParts): Hono<AdminEnv> {
  async function app(c: Context): Promise<Response> {
    const html = await readFile(new URL("index.html", built), "utf8").catch(() => undefined);
    if (html === undefined) return c.text("The dashboard is not built. Run `npm run build`.\n", 503);
    const page = html.replace('<base href="/"', () => `<base href="${basePathOf(settings())}"`);
    return c.html(page, 200, { "cache-control": "no-store" });
  }

  return new Hono<AdminEnv>()
    .get("/assets/:name", async (c) => {
      const folder = new URL("assets/", built);
      const name = (await readdir(folder).catch(() => [])).find((file) => file === c.req.param("name"));
      if (!name) return c.text("There is no such file. Reload the page.\n", 404);
      return c.body(await readFile(new URL(name, folder)), 200, {
        "content-type": getMimeType(name) ?? "application/octet-stream",
        "cache-control": "public, max-age=31536000, immutable",
      });
    })
    .on("GET", ["/", ...pageNames.map((name) => `/${name}/*`)], app)
    .all("*", (c) => {
      // Where `public_url` ends in a page's name, as /tools, and a proxy has taken that off, the router took one more.
      const isPage = pageNames.includes(new URL(c.req.url).pathname.split("/")[1] ?? "");
      if (isPage && c.req.header("sec-fetch-dest") === "document") return app(c);
      const base = basePathOf(settings());
      return c.text(`There is nothing at this path. MCP is served at ${base}mcp, and the dashboard at ${base}.\n`, 404);
    });
}
