import { Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { undeclaredRoutes } from "../../features/needs.ts";
import type { AdminEnv } from "../../features/routes.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { ToolError } from "../../model/errors.ts";
import { AdminAuth } from "./access/auth.ts";
import { answerFailure } from "./failures.ts";
import { withinLimits } from "./input.ts";
import type { AdminParts } from "./parts.ts";
import { eventRoutes } from "./routes/events.ts";
import { overrideRoutes } from "./routes/overrides.ts";
import { overviewRoutes } from "./routes/overview.ts";
import { ownTokenRoutes } from "./routes/own-tokens.ts";
import { peopleRoutes } from "./routes/people.ts";
import { policyRoutes } from "./routes/policy.ts";
import { roleRoutes } from "./routes/roles.ts";
import { serverRoutes } from "./routes/servers.ts";
import { statusRoutes } from "./routes/status.ts";
import { tokenRoutes } from "./routes/tokens.ts";
import { toolRoutes } from "./routes/tools.ts";

/** The routes for those who are signed in. Each declares who may use it, with `needs` or `signedIn`. */
export async function operatorRoutes(parts: AdminParts): Promise<Hono<AdminEnv>> {
  const routes = new Hono<AdminEnv>()
    .route("/status", statusRoutes(parts))
    .route("/events", eventRoutes(parts))
    .route("/overview", overviewRoutes(parts))
    .route("/tools", toolRoutes(parts))
    .route("/overrides", overrideRoutes(parts))
    .route("/policy", policyRoutes(parts))
    .route("/servers", serverRoutes(parts))
    .route("/tokens", tokenRoutes(parts))
    .route("/me/tokens", ownTokenRoutes(parts))
    .route("/people", peopleRoutes(parts))
    .route("/roles", roleRoutes(parts));
  for (const { adminRoutes } of parts.features.all) if (adminRoutes) routes.route("/", await adminRoutes());
  return routes;
}

/** Every route but signing in comes after authentication, and one that does not declare who may use it is refused. */
export async function api(parts: AdminParts): Promise<Hono<AdminEnv>> {
  const routes = await operatorRoutes(parts);
  const refusals = new Hono<AdminEnv>();
  for (const { method, path } of undeclaredRoutes(routes)) {
    refusals.on(method, path, () => {
      throw new ToolError("FORBIDDEN", `The route ${method} ${path} does not declare who may use it.`);
    });
  }
  const auth = new AdminAuth(parts);
  const limits = withinLimits(parts.settings);
  return new Hono<AdminEnv>()
    .onError((error, c) => answerFailure(c, error, parts.log))
    .use(confidential(parts.secrets))
    .post("/session", limits, async (c) => c.json({ operator: (await auth.signIn(c)).name }))
    .use((c, next) => auth.admit(c).then(next), limits, stillSignedIn)
    .delete("/session", (c) => auth.signOut(c).then(() => c.body(null, 204)))
    .route("/", refusals)
    .route("/", routes)
    .all("*", (c) => {
      throw new ToolError("NOT_FOUND", `The admin API has no route ${c.req.method} ${c.req.path}.`);
    });
}

/** A client may hold its body back until after it has lost its rights, so they are looked up again once it is read. */
const stillSignedIn: MiddlewareHandler<AdminEnv> = async (c, next) => {
  const hasBody = c.req.header("content-length") !== undefined || c.req.header("transfer-encoding") !== undefined;
  const operator = hasBody ? await c.var.currentOperator() : c.var.operator;
  if (!operator) throw new HTTPException(401, { message: "The session or the token has ended." });
  c.set("operator", operator);
  await next();
};

/** No answer is cached, and none holds a credential that the gateway was given, whichever route wrote it. */
function confidential(secrets: Secrets): MiddlewareHandler {
  return async (c, next) => {
    await next();
    if (c.res.headers.get("content-type") === "application/json") {
      c.res = new Response(secrets.scrubJson(await c.res.text()), c.res);
    }
    c.res.headers.set("cache-control", "no-store");
  };
}
