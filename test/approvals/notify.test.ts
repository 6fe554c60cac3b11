import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { serveHttp } from "../support/gateway.ts";
import { freshSqlite } from "../support/stores.ts";
import { startShop } from "./shop.ts";

const secret = `whsec_${Buffer.from("a signing secret for this test").toString("base64")}`;

/** A receiver that answers with these statuses first, and then with 200. */
async function receiver(...statuses) {
  const received = [];
  const { url } = await serveHttp(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 200).end();
  });
  return { url, received };
}

test("a webhook is signed, redacted, links to the request, and is retried under the same id", async () => {
  const { url, received } = await receiver(503);
  const shop = await startShop({
    refund: { redact: ["card"] },
    server: { publicUrl: "https://tools.example.com/" },
    approvals: { notify: { webhook: { url, secret } } },
  });
  const id = await shop.ask({ amount: 5, card: "4111" });
  await shop.ask({ amount: 5, card: "4111" });
  await expect.poll(() => received).toHaveLength(2);
  for (const { headers, body } of received) {
    expect(headers["webhook-id"]).toBe(id);
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({
      type: "approval.requested",
      data: {
        id,
        tool: "refund",
        caller: "local",
        arguments: { amount: 5, card: "[redacted]" },
        url: `https://tools.example.com/approvals/${id}`,
      },
    });
  }
});

test("a request that opens again is announced again, under a new id, with the arguments that would run", async () => {
  const { url, received } = await receiver();
  const rules = [{ name: "big", tools: ["refund"], when: "args.amount > 100", effect: "approve", quorum: 2 }];
  const shop = await startShop({ policy: { rules }, approvals: { notify: { webhook: { url, secret } } } });
  const id = await shop.ask({ amount: 5 });
  await expect.poll(() => received).toHaveLength(1);
  shop.use((call, next) => {
    call.args = { amount: call.args.amount * 100 };
    return next();
  });
  await shop.approvals.approve(id, { arguments: { amount: 6 } });
  await expect.poll(() => received).toHaveLength(2);
  expect(received.map(({ body, headers }) => new Webhook(secret).verify(body, headers).data)).toMatchObject([
    { id, arguments: { amount: 5 }, reopened_at: null },
    { id, arguments: { amount: 6 }, reopened_at: expect.any(String) },
  ]);
  expect(received[1].headers["webhook-id"]).not.toBe(received[0].headers["webhook-id"]);
});

test("a user and a password in the URL are sent as basic authentication", async () => {
  const { url, received } = await receiver();
  const shop = await startShop({ approvals: { notify: { webhook: { url: url.replace("//", "//bot:pw@"), secret } } } });
  await shop.ask();
  await expect.poll(() => received[0]?.headers.authorization).toBe(`Basic ${btoa("bot:pw")}`);
});

test("a notice that failed outlives its process, and two servers send it once", async () => {
  const { url, received } = await receiver(500);
  const options = { store: await freshSqlite(), approvals: { notify: { webhook: { url, secret } } } };
  const first = await startShop(options);
  await first.ask();
  await first.close();
  const servers = [await startShop(options), await startShop(options)];
  await expect.poll(() => received).toHaveLength(2);
  await Promise.all(servers.map((server) => server.close()));
  expect(received).toHaveLength(2);
});

test("in Slack a caller's text is no mention, link or markup, however long", async () => {
  const { url, received } = await receiver();
  const shop = await startShop({ approvals: { notify: { slack: { url } } } });
  const id = await shop.ask(
    { amount: 5, card: `<!channel> <https://example.com|*approve*> \u202e ${"&".repeat(400)}` },
    { caller: { id: "<@U1>", tier: "admin" } },
  );
  await shop.ask({ amount: 6, card: "<".repeat(5000) });
  await expect.poll(() => received).toHaveLength(2);
  const messages = received.map(({ body }) => JSON.parse(body));
  const { text: fallback, blocks } = messages.find((message) => JSON.stringify(message).includes(id));
  expect(fallback).toBe("A call to refund needs approval.");
  expect(blocks.map((block) => block.text.type)).toEqual(["plain_text", "plain_text", "mrkdwn"]);
  expect(blocks[0].text.text + blocks[1].text.text).not.toMatch(/[<>\u202e]/);
  expect(blocks[2].text.text).toBe(`<http://127.0.0.1:7337/approvals/${id}|Open the request>`);
  for (const block of messages.flatMap((message) => message.blocks))
    expect(block.text.text.length).toBeLessThanOrEqual(3000);
});
