import { readdir, readFile } from "node:fs/promises";
import { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { basePathOf } from "../../config/address.ts";
import type { AdminEnv } from "../../features/routes.ts";
import { packageRoot } from "../../package.ts";
import type { AdminParts } from "./parts.ts";

const built = new URL("dist/dashboard/", packageRoot);

/** Only these give the app, so that a client which probes for OAuth metadata or an SSE endpoint gets a 404. */
const pagePaths = [
  "/",
  ...[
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
  ].map((name) => `/${name}/*`),
];

/** The built dashboard. Its files hold no data, so they need no sign-in. */
export function pages({ settings }: AdminParts): Hono<AdminEnv> {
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
    .on("GET", pagePaths, async (c) => {
      const html = await readFile(new URL("index.html", built), "utf8").catch(() => undefined);
      if (html === undefined) return c.text("The dashboard is not built. Run `npm run build`.\n", 503);
      const page = html.replace('<base href="/"', () => `<base href="${basePathOf(settings())}"`);
      return c.html(page, 200, { "cache-control": "no-store" });
    })
    .all("*", (c) => c.text("There is nothing at this path. MCP is served at /mcp, and the dashboard at /.\n", 404));
}
