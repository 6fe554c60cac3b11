import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { addressOf, basePathOf } from "../../config/address.ts";
import type { StoredCredential } from "../../credentials/accounts/records.ts";
import { TokenError } from "../../credentials/accounts/tokens.ts";
import { isOwnOrigin } from "../../identity/origin.ts";
import { labelOf, type Person } from "../../identity/people.ts";
import { messageOf } from "../../lib/errors.ts";
import { isToolError } from "../../model/errors.ts";
import type { Actor } from "../../store/events.ts";
import type { Host } from "../feature.ts";
import type { AdminEnv } from "../routes.ts";
import { SessionCookie } from "../sign-in/cookie.ts";
import { page } from "../sign-in/page.ts";
import { ProviderFlow } from "../sign-in/provider-flow.ts";
import { signedInPerson } from "../sign-in/session.ts";
import { signInFeature } from "../sign-in/sign-in.ts";
import { Authorizations, type Visit } from "./authorizations.ts";
import { connectedPage, failedPage, foreignFormPage, foreignLinkPage, formPage, unknownCallbackPage } from "./pages.ts";
import { Connections } from "./service.ts";

const maxFormBytes = 256 * 1024;

interface Visitor extends Visit {
  readonly person: Person;
}

/** The pages behind a `connect_url`. They need no dashboard, and act only for the person whom the browser is signed in as. */
export function connectRoutes(host: Host): Hono<AdminEnv> {
  const { accounts, store, settings, secrets, log, features } = host;
  const authorizations = new Authorizations(store);
  const connections = new Connections(host);
  const actorOf = (person: Person): Actor => ({ id: person.id, name: labelOf(person), via: "gateway" });
  const linkOf = ({ source, personId }: Visit): string =>
    `${basePathOf(settings())}connect/${source.name}?person=${personId}`;
  const proofPlaceOf = ({ source, session }: Visit): string => `connect ${source.name} ${source.binding} ${session}`;
  const form = (c: Context, visitor: Visitor, problem?: string): Promise<Response> =>
    page(c, formPage(visitor.source, visitor.person, store.cipher.seal("shown", proofPlaceOf(visitor)), problem));

  async function visitorOf(c: Context): Promise<Visitor | undefined> {
    const person = await signedInPerson(c, host);
    const session = new SessionCookie(host).read(c) ?? "";
    return person && { source: accounts.require(c.req.param("source") ?? ""), person, personId: person.id, session };
  }

  /** Runs a step for the link's own person. Anyone else is signed in first, or turned away. */
  async function asOwner(c: Context, step: (visitor: Visitor) => Promise<Response>): Promise<Response> {
    const visitor = await visitorOf(c);
    if (!visitor) {
      const returnTo = new URLSearchParams({ return_to: c.req.path + new URL(c.req.url).search });
      return c.redirect(`${basePathOf(settings())}auth/sign-in?${returnTo}`, 303);
    }
    return c.req.query("person") === visitor.personId ? step(visitor) : page(c, foreignLinkPage(visitor.person));
  }

  function isOwnForm(c: Context, visit: Visit, proof: string): boolean {
    const origin = c.req.header("origin");
    if (origin !== undefined && !isOwnOrigin(origin, c.req.header("host"), settings().server)) return false;
    try {
      return store.cipher.open(proof, proofPlaceOf(visit)) === "shown";
    } catch {
      return false;
    }
  }

  function failed(c: Context, visit: Visit, error: unknown): Promise<Response> {
    const { source, personId } = visit;
    const isRefusal =
      error instanceof TokenError ? error.reason === "ended" : isToolError(error) && error.code === "FORBIDDEN";
    const why =
      error instanceof TokenError ? `Its authorization server gave no token: ${error.message}.` : messageOf(error);
    if (!isRefusal) log.warn(`${source.name} could not be connected. ${why}`);
    return page(c, failedPage(source.name, secrets.of(personId).scrub(why), linkOf(visit), isRefusal ? 403 : 502));
  }

  function done(c: Context, { source }: Visit): Response | Promise<Response> {
    if (!settings().dashboard.enabled) return page(c, connectedPage(source.name));
    return c.redirect(`${basePathOf(settings())}connections?connected=${source.name}`, 303);
  }

  function authorize(c: Context, visit: Visit): Promise<Response> {
    // The callback must come to where the browser has its session.
    const address = settings().server.publicUrl ? addressOf(settings()) : new URL(c.req.url).origin;
    return authorizations.begin(visit, `${address}/connect/${visit.source.name}/callback`).then(
      (url) => c.redirect(url, 303),
      (error: unknown) => failed(c, visit, error),
    );
  }

  /** Exchanges a token now, or has the person sign in again if their sign-in gives none. */
  async function exchange(c: Context, visitor: Visitor): Promise<Response> {
    const { source, person } = visitor;
    await source.connect(person, actorOf(person));
    try {
      await source.get(person.id);
      return await done(c, visitor);
    } catch (error) {
      const provider = await features.get(signInFeature).provider();
      if (!provider || !isToolError(error) || !error.facts.connectUrl) return failed(c, visitor, error);
      return c.redirect(await new ProviderFlow(host).begin(c, provider, linkOf(visitor)), 303);
    }
  }

  async function paste(c: Context, visitor: Visitor, fields: Record<string, string>): Promise<Response> {
    const { source, person } = visitor;
    try {
      await connections.prepare(source.name, fields)(person, actorOf(person));
      return await done(c, visitor);
    } catch (error) {
      if (isToolError(error) && error.code === "INVALID_INPUT") return form(c, visitor, error.message);
      throw error;
    }
  }

  return new Hono<AdminEnv>()
    .onError((error, c) => {
      if (error instanceof HTTPException) return error.getResponse();
      if (!isToolError(error)) log.error({ err: error }, "An account could not be connected.");
      const body = isToolError(error) ? error.message : "The gateway's log says why.";
      const status = isToolError(error) && error.code === "NOT_FOUND" ? 404 : 500;
      return page(c, { title: "Nothing was connected", body, status });
    })
    .use("/connect/*", (c, next) => {
      c.header("cache-control", "no-store");
      return next();
    })
    .get("/connect/:source", (c) =>
      asOwner(c, async (visitor) => {
        const { source, personId } = visitor;
        if (source.kind === "none") return done(c, visitor);
        if (source.kind !== "oauth") return form(c, visitor);
        // An authorization may finish with no click, so another site must not be able to replace a working account.
        const isLedHere = /^(cross|same)-site$/.test(c.req.header("sec-fetch-site") ?? "");
        return isLedHere && (await source.isConnected(personId)) ? form(c, visitor) : authorize(c, visitor);
      }),
    )
    .post("/connect/:source", bodyLimit({ maxSize: maxFormBytes }), (c) =>
      asOwner(c, async (visitor) => {
        const { _proof = "", ...fields } = Object.fromEntries(new URLSearchParams(await c.req.text()));
        if (!isOwnForm(c, visitor, _proof)) return page(c, foreignFormPage);
        const { kind } = visitor.source;
        if (kind === "oauth") return authorize(c, visitor);
        return kind === "token_exchange" ? exchange(c, visitor) : paste(c, visitor, fields);
      }),
    )
    .get("/connect/:source/callback", async (c) => {
      const visitor = await visitorOf(c);
      if (!visitor) return page(c, unknownCallbackPage);
      let credential: StoredCredential | undefined;
      try {
        credential = await authorizations.finish(visitor, new URL(c.req.url).searchParams);
      } catch (error) {
        if (error instanceof TokenError) return failed(c, visitor, error);
        throw error;
      }
      if (!credential) return page(c, unknownCallbackPage);
      await visitor.source.connect(visitor.person, actorOf(visitor.person), credential);
      return done(c, visitor);
    });
}
