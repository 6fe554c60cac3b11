import { setTimeout as sleep } from "node:timers/promises";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { callTool, connect, eras } from "../support/mcp.ts";
import { anyTool } from "../support/tools.ts";
import { startCompany } from "./company.ts";
import { startTracker } from "./tracker.ts";

describe.each(eras)("a %s client", (era) => {
  async function setUp(action: string, { elicitation = { url: {} }, ...options } = {}) {
    const tracker = await startTracker();
    const { person, mcpUrl } = await startCompany({ apis: [tracker.withOAuth()], ...options });
    const ann = await person("ann");
    const [asked, visits] = [[], []];
    onTestFinished(() => Promise.all(visits));
    // As a client does, it answers when it has opened the browser, and not when the person is done.
    const answer = ({ params }) => {
      asked.push(params);
      if (action === "accept") visits.push(sleep(50).then(() => ann.browser.open(params.url)));
      return { action };
    };
    const prepare = (client) =>
      client.setRequestHandler(era === "1.x" ? ElicitRequestSchema : "elicitation/create", answer);
    const client = await connect(mcpUrl, { era, token: ann.token, capabilities: { elicitation }, prepare });
    return { tracker, ann, asked, call: (name, args?) => callTool(client, name, args) };
  }

  test("is asked to connect, at first and after a revocation, and the write then runs once", async () => {
    const { tracker, ann, asked, call } = await setUp("accept");
    expect((await call("tracker_open")).value).toEqual({ user: "ann" });
    tracker.users.clear();
    tracker.endGrants();
    expect((await call("tracker_open")).value).toEqual({ user: "ann" });
    expect(asked).toMatchObject(Array(2).fill({ mode: "url", url: ann.link }));
    expect(["elicitationId" in asked[0], tracker.writes.length]).toEqual([era !== "2026", 2]);
  });

  test("gets the link if it declines, or takes forms only", async () => {
    for (const [elicitation, questions] of [
      [{ url: {} }, 1],
      [{ form: {} }, 0],
    ]) {
      const { ann, asked, call } = await setUp("decline", { elicitation });
      expect((await call("tracker_whoami")).error).toMatchObject({ code: "FORBIDDEN", connect_url: ann.link });
      expect(asked).toHaveLength(questions);
    }
  });

  test("is asked through call_tool too, and a hand-written write that had begun is not run again", async () => {
    let runs = 0;
    const tools = [anyTool("late", { write: true, run: (_, ctx) => ++runs && ctx.credential("tracker") })];
    const searching = await setUp("accept", { mcpProvider: { surface: "search" } });
    expect((await searching.call("call_tool", { name: "tracker_whoami" })).value).toEqual({ user: "ann" });
    const { call } = await setUp("accept", { tools });
    expect([(await call("late")).error.error, runs]).toEqual([expect.stringContaining("connected now"), 1]);
  });
});
