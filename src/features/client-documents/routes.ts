import { Hono } from "hono";
import { addressOf } from "../../config/address.ts";
import { clientDocumentUrl, clientMetadataFor } from "../../sources/upstream/oauth/client-document.ts";
import type { Host } from "../feature.ts";
import type { AdminEnv } from "../routes.ts";

export function clientDocumentRoutes({ settings }: Pick<Host, "settings">): Hono<AdminEnv> {
  return new Hono<AdminEnv>().get("/connect/:source/client.json", (c) => {
    const server = settings().mcpServers.find(({ name, url }) => url && name === c.req.param("source"));
    if (!server) return c.text("There is nothing at this path.\n", 404);
    const { name, perUser, oauth } = server;
    const address = settings().server.publicUrl ? addressOf(settings()) : new URL(c.req.url).origin;
    // `mcp login` listens on any free port by default, which RFC 8252 allows for a loopback address.
    const loopback = `http://127.0.0.1${oauth?.callbackPort ? `:${oauth.callbackPort}` : ""}/callback`;
    const redirectUri = perUser ? `${address}/connect/${name}/callback` : loopback;
    return c.json({ client_id: clientDocumentUrl(address, name), ...clientMetadataFor(redirectUri) });
  });
}
