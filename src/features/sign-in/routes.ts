import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { HTTPException } from "hono/http-exception";
import { basePathOf } from "../../config/address.ts";
import { isLocalOnly } from "../../identity/local-request.ts";
import { labelOf } from "../../identity/people.ts";
import { commandLine, publicCommandLine } from "../../lib/command-line.ts";
import type { Host } from "../feature.ts";
import type { AdminEnv } from "../routes.ts";
import { causes, SignInError } from "./failure.ts";
import { invitationRoutes } from "./invitation-routes.ts";
import { page } from "./page.ts";
import type { Provider } from "./provider.ts";
import { callbackPath, ProviderFlow } from "./provider-flow.ts";
import { returnPathOf } from "./return-to.ts";
import { signedInPerson } from "./session.ts";

export interface SignInMethods {
  provider: boolean;
  /** With no provider: what prints a sign-in link, and what makes an operator's token. */
  commands?: { link: string; token: string };
}

/** The pages under `/auth`, by which a person's browser gets a session. */
export function signInRoutes(host: Host, currentProvider: () => Promise<Provider> | undefined): Hono<AdminEnv> {
  const { settings, log, secrets } = host;
  const flows = new ProviderFlow(host);
  const signInPath = (returnPath?: string): string =>
    `${basePathOf(settings())}auth/sign-in${returnPath ? `?${new URLSearchParams({ return_to: returnPath })}` : ""}`;
  const hasPage = (path: string): boolean => settings().dashboard.enabled || path !== basePathOf(settings());

  /** These pages are public, so only a browser on this machine is told where the config file is. */
  function commandFor(c: Context<AdminEnv>, words: string): string {
    const isLocal = isLocalOnly(c, settings(), c.env.incoming.socket.remoteAddress ?? "");
    return isLocal ? commandLine(words, host.config.file) : publicCommandLine(words);
  }

  function failed(c: Context, error: unknown, returnPath?: string): Response | Promise<Response> {
    if (error instanceof HTTPException) return error.getResponse();
    if (!(error instanceof SignInError)) {
      log.error({ err: error }, "A sign-in failed.");
      return page(c, { title: "The sign-in failed", body: "The gateway's log says why.", status: 500 });
    }
    const cause = causes[error.reason];
    if (cause.status >= 500) log.warn(`A sign-in failed. ${error.message}`);
    const body = html`<p>${secrets.scrub(error.message)}</p><p><a href="${signInPath(returnPath)}">Sign in again</a></p>`;
    return page(c, { ...cause, body });
  }

  async function signIn(c: Context<AdminEnv>, returnPath: string): Promise<Response> {
    const person = await signedInPerson(c, host);
    if (person && hasPage(returnPath)) return c.redirect(returnPath, 303);
    if (person)
      return page(c, { title: "You are signed in", body: `You are ${labelOf(person)}. Go back to your MCP client.` });
    const provider = await currentProvider();
    if (!provider) {
      const body = html`<p>People sign in here by invitation. Open your invitation link in another tab of this browser, then continue.</p>
<p>An administrator makes one with <code>${commandFor(c, "people invite EMAIL")}</code>.</p>
<p><a href="${signInPath(returnPath)}">Continue</a></p>`;
      return page(c, { title: "Open your invitation link", body });
    }
    // The callback comes to public_url, so the cookie must be set there. Once only, since a proxy may rewrite Host.
    const own = new URL(settings().server.publicUrl ?? c.req.url);
    if (own.hostname !== new URL(c.req.url).hostname && c.req.query("moved") === undefined)
      return c.redirect(`${own.origin}${signInPath(returnPath)}&moved=1`, 303);
    return c.redirect(await flows.begin(c, provider, returnPath), 303);
  }

  return new Hono<AdminEnv>()
    .onError((error, c) => failed(c, error))
    .use("/auth/*", (c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .get("/auth/methods", (c) => {
      if (settings().auth.signIn) return c.json<SignInMethods>({ provider: true });
      const commands = { link: commandFor(c, "dashboard"), token: commandFor(c, "tokens create NAME --operator") };
      return c.json<SignInMethods>({ provider: false, commands });
    })
    .get("/auth/sign-in", (c) => {
      const returnPath = returnPathOf(c.req.query("return_to"), basePathOf(settings()));
      return signIn(c, returnPath).catch((error: unknown) => failed(c, error, returnPath));
    })
    .get(callbackPath, async (c) => {
      const provider = await currentProvider();
      if (!provider) return c.redirect(signInPath(), 303);
      const flow = flows.flowOf(c);
      return flows.finish(c, provider, flow).then(
        () => c.redirect(hasPage(flow.returnPath) ? flow.returnPath : signInPath(), 303),
        (error: unknown) => failed(c, error, flow.returnPath),
      );
    })
    .route("/", invitationRoutes(host));
}
