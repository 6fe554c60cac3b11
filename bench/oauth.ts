import { createHash, randomBytes } from "node:crypto";
import { execa } from "execa";
import { acceptInvitation, userAgent } from "../test/support/user-agent.ts";
import { echoProject, guarded } from "./peers.ts";
import { cli, type Server, startServer } from "./processes.ts";

/** The echo gateway with the OAuth server on, and the headers of a client that an invited person has allowed. */
export async function startOAuthGateway(): Promise<Server & { headers: Record<string, string> }> {
  const folder = echoProject(1, { auth: { oauth_server: true }, ...guarded });
  const server = await startServer((port) => [cli, "serve", "--port", String(port)], folder);
  const { origin, port } = new URL(server.url);
  const invite = [cli, "people", "invite", "bench@example.com", "--port", port];
  const browser = userAgent();
  await acceptInvitation(browser, (await execa(process.execPath, invite, { cwd: folder })).stdout);

  const post = async (path: string, init: RequestInit): Promise<Record<string, string>> =>
    Object(await (await fetch(origin + path, { method: "POST", ...init })).json());
  const metadata = { redirect_uris: ["https://client.example/callback"], token_endpoint_auth_method: "none" };
  const { client_id = "" } = await post("/oauth/register", {
    headers: { "content-type": "application/json" },
    body: JSON.stringify(metadata),
  });
  const code_verifier = randomBytes(32).toString("base64url");
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const query = new URLSearchParams({
    client_id,
    response_type: "code",
    code_challenge,
    code_challenge_method: "S256",
  });
  const back = await browser.press(await browser.open(`${origin}/oauth/authorize?${query}`), "Allow");
  const code = new URL(back.url).searchParams.get("code") ?? "";
  const { access_token } = await post("/oauth/token", {
    body: new URLSearchParams({ grant_type: "authorization_code", client_id, code, code_verifier }),
  });
  return { ...server, headers: { authorization: `Bearer ${access_token}` } };
}
