import { trpcServer } from "@hono/trpc-server";
import { initTRPC, lazy, TRPCError } from "@trpc/server";
import { createExpressMiddleware } from "@trpc/server/adapters/express";
import { fastifyTRPCPlugin } from "@trpc/server/adapters/fastify";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import express from "express";
import express4 from "express4";
import fastify from "fastify";
import { Hono } from "hono";
import superjson from "superjson";
import * as v from "valibot";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { mount as mountExpress } from "../../src/adapters/express.ts";
import { mount as mountFastify } from "../../src/adapters/fastify.ts";
import { mount as mountHono } from "../../src/adapters/hono.ts";
import { coreOf } from "../../src/gateway/gateway.ts";
import { startGateway } from "../support/gateway.ts";
import { callTool, connect, serveGateway, toolNames } from "../support/mcp.ts";

function shop(options = {}) {
  const t = initTRPC.create(options);
  const open = t.procedure;
  const signedIn = open.use(({ ctx, next }) => {
    if (!ctx.user) throw new TRPCError({ code: "UNAUTHORIZED" });
    return next();
  });
  const echo = ({ input }) => ({ input });
  const tree = z.object({
    name: z.string(),
    get children() {
      return z.array(tree).optional();
    },
  });
  return t.router({
    me: signedIn.meta({ description: "Say who is signed in." }).query(({ ctx }) => ctx.user),
    post: {
      byId: open.input(z.int()).query(echo),
      list: open.input(z.object({ tag: z.string() }).nullish()).query(echo),
      create: open
        .input(z.object({ org: z.string() }))
        .input(
          z.object({ title: z.string().refine((title) => title !== "taken", "is taken"), id: z.cuid2().optional() }),
        )
        .mutation(echo),
      publishAll: open.mutation(() => {}),
      touch: open.input(z.string().optional()).mutation(echo),
      deleteById: open.input(z.object({ id: z.int() })).mutation(echo),
      onAdd: open.subscription(async function* () {}),
    },
    admin: lazy(async () => t.router({ stats: lazy(async () => t.router({ count: open.query(() => 3) })) })),
    trees: open.input(z.array(tree)).query(echo),
    valibot: open.input(toStandardJsonSchema(v.object({ n: v.number() }))).query(echo),
    old: open.input(z3.object({ n: z3.number() })).query(echo),
    fail: open.input(z.object({ code: z.string() })).mutation(({ input: { code } }) => {
      throw code === "THROW" ? new Error("A private detail.") : new TRPCError({ code, message: "No." });
    }),
    dates: open
      .input(z.object({ at: z.date(), text: z.iso.datetime(), n: z.bigint(), more: z.array(z.date().nullable()) }))
      .mutation(({ input }) => ({
        year: input.at.getUTCFullYear(),
        next: input.n + 1n,
        more: input.more,
        tags: new Set([input.text]),
      })),
  });
}

const userOf = (authorization) => ({ user: authorization?.replace("Bearer ", "") });
const onExpress = (express) => async (router, gateway, options) => {
  const createContext = ({ req }) => userOf(req.headers.authorization);
  const app = express().use(express.json()).use("/api/trpc", createExpressMiddleware({ router, createContext }));
  await mountExpress(app, gateway, { trpc: { "/api/trpc": router }, ...options });
};
const frameworks = {
  express: onExpress(express),
  "express 4": onExpress(express4),
  async fastify(router, gateway, options) {
    const app = fastify();
    onTestFinished(() => app.close());
    await mountFastify(app, gateway, options);
    const createContext = ({ req }) => userOf(req.headers.authorization);
    app.register(fastifyTRPCPlugin, { prefix: "/api/trpc", trpcOptions: { router, createContext } });
    await app.ready();
  },
  async hono(router, gateway, options) {
    const createContext = (_options, c) => userOf(c.req.header("authorization"));
    const app = new Hono().use("/api/trpc/*", trpcServer({ router, createContext }));
    await mountHono(app, gateway, { trpc: { "/api/trpc": router }, ...options });
  },
};

const answering =
  (gateway) =>
  (name, args = {}) =>
    gateway.call(name, args).then(({ ok, value, error }) => (ok ? value : error));
async function mounted(router, options = {}, framework = "express") {
  const gateway = await startGateway();
  await frameworks[framework](router, gateway, options);
  return {
    gateway,
    answer: answering(gateway),
    logged: (text) => expect.poll(() => gateway.logs.join("\n")).toMatch(text),
  };
}

describe.each(Object.keys(frameworks))("on %s", (framework) => {
  test.each([
    ["JSON", {}],
    ["superjson", { transformer: superjson }],
  ])("every shape of input arrives, as %s", async (_name, options) => {
    const { answer } = await mounted(shop(options), {}, framework);
    expect(await answer("post.by_id", { input: 7 })).toEqual({ input: 7 });
    expect(await answer("post.list")).toEqual({});
    const tag = `a&b=%#é${"x".repeat(30_000)}`;
    expect(await answer("post.list", { tag })).toEqual({ input: { tag } });
    expect(await answer("post.create", { org: "a", title: "b", id: "abc" })).toEqual({
      input: { org: "a", title: "b", id: "abc" },
    });
    expect(await answer("post.publish_all")).toEqual({ status: 200 });
    expect(await answer("post.touch")).toEqual({});
    expect(await answer("admin.stats.count")).toBe(3);
    const input = [{ name: "a", children: [{ name: "b" }] }];
    expect(await answer("trees", { input })).toEqual({ input });
    expect(await answer("valibot", { n: 1 })).toEqual({ input: { n: 1 } });
    expect(await answer("old", { input: { n: 1 } })).toEqual({ input: { n: 1 } });
    expect(await answer("post.create", { org: "a", title: "taken" })).toMatchObject({
      code: "INVALID_INPUT",
      detail: { title: ["is taken"] },
    });
  });

  test("the app's createContext and middleware see the MCP caller", async () => {
    const authenticate = ({ headers }) =>
      headers.get("authorization") === "Bearer clerk" ? { id: "clerk" } : undefined;
    const { gateway, mcpUrl, connect: withToken } = await serveGateway({ authenticate });
    await frameworks[framework](shop(), gateway, {});
    expect((await callTool(await connect(mcpUrl, { token: "clerk" }), "me")).value).toBe("clerk");
    expect((await callTool(await withToken(), "me")).error.code).toBe("FORBIDDEN");
  });
});

test("queries are reads, mutations writes and deletions gated, and what is left out is explained", async () => {
  const { gateway, connect } = await serveGateway();
  await frameworks.express(shop(), gateway, {});
  const client = await connect();
  const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  expect(tools.me).toMatchObject({ description: "Say who is signed in.", annotations: { readOnlyHint: true } });
  expect(tools.post_create.inputSchema.required).toEqual(["org", "title"]);
  expect(tools.valibot.inputSchema.properties).toEqual({ n: { type: "number" } });
  expect(tools.post_on_add).toBeUndefined();
  const asReader = { caller: { id: "reader", tier: "read" } };
  expect((await gateway.call("post.publish_all", {}, asReader)).error.code).toBe("FORBIDDEN");
  expect((await gateway.call("trees", { input: [{ name: "a", children: [{}] }] })).error.code).toBe("INVALID_INPUT");

  const { approval_id } = (await callTool(client, "post_delete_by_id", { id: 1 })).error;
  await gateway.approvals.approve(approval_id);
  expect((await callTool(client, "approval_status", { approval_id, wait_s: 10 })).value).toEqual({ input: { id: 1 } });
  await expect
    .poll(() => gateway.logs.join())
    .toMatch(/post.onAdd is skipped: it is a tRPC subscription.*old takes any input/s);
});

test("a transformer carries dates, big integers and sets", async () => {
  const { connect, gateway } = await serveGateway();
  await frameworks.express(shop({ transformer: superjson }), gateway, {});
  const at = "2026-01-31T09:00:00.000Z";
  const { value } = await callTool(await connect(), "dates", { at, text: at, n: "9007199254740992", more: [at, null] });
  expect(value).toEqual({ year: 2026, next: "9007199254740993", more: [at, null], tags: [at] });
});

test("TRPCError's codes map to ours, and an exception's text stays in the log", async () => {
  const { answer, gateway } = await mounted(shop({ transformer: superjson }));
  const codes = {
    INVALID_INPUT: ["BAD_REQUEST", "PARSE_ERROR", "UNPROCESSABLE_CONTENT", "PRECONDITION_FAILED", "PAYLOAD_TOO_LARGE"],
    FORBIDDEN: ["UNAUTHORIZED", "FORBIDDEN", "PAYMENT_REQUIRED"],
    NOT_FOUND: ["NOT_FOUND"],
    ALREADY_EXISTS: ["CONFLICT"],
    RATE_LIMITED: ["TOO_MANY_REQUESTS"],
    TIMEOUT: ["TIMEOUT", "GATEWAY_TIMEOUT", "CLIENT_CLOSED_REQUEST"],
    UPSTREAM_ERROR: ["NOT_IMPLEMENTED", "BAD_GATEWAY", "SERVICE_UNAVAILABLE"],
  };
  for (const [ours, theirs] of Object.entries(codes))
    for (const code of theirs)
      expect(await answer("fail", { code })).toMatchObject({
        code: ours,
        message: expect.stringContaining(`${code}: No.`),
      });
  expect(await answer("fail", { code: "THROW" })).toMatchObject({
    code: "UPSTREAM_ERROR",
    message: expect.stringContaining("The app answered HTTP 500."),
    outcomeUnknown: true,
  });
  expect(gateway.logs.join()).toContain("A private detail.");
});

test("exclude and refine take either spelling, and a misspelt guard leaves no tools", async () => {
  const refine = { "post.publishAll": { risk: "high" }, old: { input: z.object({ n: z.number() }) } };
  const { answer } = await mounted(shop(), { exclude: ["post.deleteById", { tag: "admin" }], refine });
  expect((await answer("post.delete_by_id", { id: 1 })).code).toBe("NOT_FOUND");
  expect((await answer("admin.stats.count")).code).toBe("NOT_FOUND");
  expect((await answer("post.publish_all")).code).toBe("APPROVAL_PENDING");
  expect(await answer("old", { n: 1 })).toEqual({ input: { n: 1 } });
  expect((await (await mounted(shop(), { exclude: ["post.delet"] })).answer("post.list")).code).toBe("NOT_FOUND");
});

test("a custom separator is followed, and a lazy router that fails costs only its own procedures", async () => {
  const t = initTRPC.create({ pathSeparator: "/" });
  const router = t.router({
    a: { b: t.procedure.query(() => 1) },
    broken: lazy(() => Promise.reject(new Error("Gone."))),
  });
  const { answer, logged } = await mounted(router, {}, "hono");
  expect(await answer("a.b")).toBe(1);
  await logged(/lazy tRPC router broken is skipped.*Gone/);
});

test.each(["express", "hono"])("on %s, a router that was not handed over is named in a warning", async (framework) => {
  const { logged } = await mounted(shop(), { trpc: undefined }, framework);
  await logged(/the tRPC router at \/api\/trpc cannot be read from the app; give `mount` the option trpc/);
});

test("the route that serves a router is no tool, since it would reach every procedure", async () => {
  const router = shop();
  const app = new Hono().on(["GET", "POST"], "/trpc/*", (c) =>
    fetchRequestHandler({ endpoint: "/trpc", req: c.req.raw, router }),
  );
  for (const trpc of [{ "/trpc": router }, undefined, false]) {
    const { gateway, connect } = await serveGateway();
    await mountHono(app, gateway, { trpc, path: false });
    const names = (await (await connect()).listTools()).tools.map(({ name }) => name);
    expect([names.includes("post_list"), names.filter((name) => name.startsWith("trpc"))]).toEqual([Boolean(trpc), []]);
  }
});

test("mount refuses what is no router, and `trpc: false` finds none", async () => {
  await expect(mounted(shop(), { trpc: shop() })).rejects.toThrow(/trpc.*must be/);
  expect((await (await mounted(shop(), { trpc: false }, "fastify")).answer("post.list")).code).toBe("NOT_FOUND");
});

test("in Fastify, neither `trpc: false` nor an exclude of the router leaves a way to its procedures", async () => {
  for (const options of [{ trpc: false }, { exclude: ["trpc.*"] }, { exclude: [{ path: "/api/trpc/*" }] }]) {
    const { gateway, connect } = await serveGateway();
    const app = fastify();
    onTestFinished(() => app.close());
    await mountFastify(app, gateway, options);
    app.register(fastifyTRPCPlugin, { prefix: "/api/trpc", trpcOptions: { router: shop() } });
    await app.get("/orders", () => []).ready();
    expect((await toolNames(await connect())).filter((name) => name !== "read_result")).toEqual(["orders_list"]);
  }
});

test("another route's parameters cannot reach a procedure that is left out", async () => {
  const router = shop();
  for (const options of [{ trpc: { "/trpc": router }, exclude: ["admin.*"] }, { trpc: false }]) {
    const gateway = await startGateway();
    const app = express().use("/trpc", createExpressMiddleware({ router }));
    app.get("/:section/*page", (_request, response) => response.json("a page"));
    await mountExpress(app, gateway, options);
    const { tools } = coreOf(gateway).registry.catalogue;
    const { name } = tools.find(({ input }) => input.original.properties?.section);
    const open = (section, page) => answering(gateway)(name, { section, page });
    expect(await open("about", "us")).toBe("a page");
    for (const page of ["admin.stats.count", "x/admin.stats.count"])
      expect((await open("trpc", page)).message).toContain("which is another operation");
  }
});
