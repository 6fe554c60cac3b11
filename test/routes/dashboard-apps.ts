import "reflect-metadata";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { FastifyAdapter } from "@nestjs/platform-fastify";
import express5 from "express";
import express4 from "express4";
import fastify from "fastify";
import { Hono } from "hono";
import { cors } from "hono/cors";
import { secureHeaders } from "hono/secure-headers";
import { onTestFinished } from "vitest";
import { mount as mountExpress } from "../../src/adapters/express.ts";
import { mount as mountFastify } from "../../src/adapters/fastify.ts";
import { mount as mountHono } from "../../src/adapters/hono.ts";
import { mount as mountNest } from "../../src/adapters/nestjs.ts";

// Each serves a gateway's dashboard and MCP under `dashboard`, on `port`, behind the middleware that such apps have.

async function listen(listener, port: number) {
  const server = createServer(listener);
  await new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
}

const onExpress = (express) => async (gateway, dashboard, port) => {
  const app = express().use(express.json(), express.urlencoded({ extended: true }));
  await mountExpress(app, gateway, { dashboard });
  await listen(app, port);
};

const onNest = (adapter) => async (gateway, dashboard, port) => {
  class Shop {}
  Module({})(Shop);
  const app = await NestFactory.create(Shop, ...adapter(), { logger: false, forceCloseConnections: true });
  onTestFinished(() => app.close());
  await mountNest(app, gateway, { dashboard });
  await app.listen(port, "127.0.0.1");
};

export const dashboardApps = {
  "Express 4": onExpress(express4),
  "Express 5": onExpress(express5),
  async Fastify(gateway, dashboard, port) {
    const app = fastify({ forceCloseConnections: true });
    onTestFinished(() => app.close());
    await mountFastify(app, gateway, { dashboard });
    await app.listen({ port, host: "127.0.0.1" });
  },
  async Hono(gateway, dashboard, port) {
    const app = new Hono()
      .use(secureHeaders(), cors({ origin: (origin) => origin, credentials: true }))
      .use((c, next) => (c.req.method === "POST" ? c.req.text().then(next) : next()));
    await mountHono(app, gateway, { dashboard });
    await listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }), port);
  },
  "NestJS on Express": onNest(() => []),
  "NestJS on Fastify": onNest(() => [new FastifyAdapter({ forceCloseConnections: true })]),
  "node:http": (gateway, dashboard, port) =>
    listen((request, response) => {
      const isEndpoint = request.url === `${dashboard}/mcp` || request.url.startsWith("/.well-known/");
      return (isEndpoint ? gateway : gateway.dashboard).handler(request, response);
    }, port),
  fetch(gateway, dashboard, port) {
    const app = new Hono()
      .on("ALL", [`${dashboard}/mcp`, "/.well-known/*"], (c) => gateway.fetch(c.req.raw))
      .all(`${dashboard}/*`, (c) => gateway.dashboard.fetch(c.req.raw));
    return listen(getRequestListener(app.fetch, { overrideGlobalObjects: false }), port);
  },
};
