import type { FastifyInstance } from "fastify";
import type { Gateway } from "../../gateway/gateway.ts";
import { fastifyApp } from "../../sources/routes/fastify.ts";
import { type MountOptions, mountRoutes } from "./routes.ts";

/** Serves MCP from a Fastify app, and makes its routes tools. Routes added before this have no schemas. */
export async function mountFastify(app: FastifyInstance, gateway: Gateway, options: MountOptions = {}): Promise<void> {
  await mountRoutes(fastifyApp(app), gateway, options, {
    endpoint: (path) => handOver(app, [path], gateway.handler),
    dashboard: (path) => handOver(app, [path, `${path}/*`], gateway.dashboard.handler),
  });
}

/** Gives these paths' requests to a Node handler, once the app's hooks have run. */
function handOver(app: FastifyInstance, paths: readonly string[], handler: Gateway["handler"]): void {
  app.register(async (scope) => {
    // The gateway reads the body itself, within its own limits.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", (_request, _body, done) => done(null));
    for (const path of paths) {
      scope.all(path, (request, reply) => {
        reply.hijack();
        // Fastify would drop what its hooks have set, such as CORS headers.
        for (const [name, value] of Object.entries(reply.getHeaders()))
          if (value !== undefined) reply.raw.setHeader(name, value);
        return handler(request.raw, reply.raw);
      });
    }
  });
}
