import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { serveHttp } from "./gateway.ts";

const [appToken, botToken] = ["xapp-1-test-app-token", "xoxb-test-bot-token"];
const [team, channel] = ["T0HOME", "C0APPROVALS"];

/** The documented limits on blocks and their texts. */
function areValid(blocks, maxBlocks) {
  const within = (value, max) => typeof value === "string" && value.length > 0 && value.length <= max;
  const isButton = ({ text: label, value, action_id }) =>
    within(label.text, 75) && within(value, 2000) && within(action_id, 255);
  const checks = {
    section: (block) => within(block.text.text, 3000),
    actions: ({ elements }) => elements.length <= 25 && elements.every(isButton),
    input: ({ label }) => within(label.text, 2000),
  };
  return blocks.length <= maxBlocks && blocks.every((block) => checks[block.type](block));
}

/**
 * Slack's Web API and Socket Mode on loopback, as docs.slack.dev describes them. `settings` is for `approvals.notify`.
 * `failures[method]` lists answers to give first: an HTTP status, or one of Slack's error codes.
 */
export async function serveSlack() {
  const slack = {
    users: new Map(),
    messages: [],
    ephemerals: [],
    views: [],
    requests: [],
    failures: {},
    scopes: "chat:write,users:read,users:read.email",
  };
  const triggers = new Set();
  const acks = new Map();
  const methods = {
    "apps.connections.open": () => ({ url: `ws://${host}/link/?ticket=${randomUUID()}` }),
    "auth.test": () => ({ team: "Home", team_id: team, user: "toolkeep", user_id: "U0BOT" }),
    "users.info": ({ user }) => (slack.users.has(user) ? { user: slack.users.get(user) } : { error: "user_not_found" }),
    "chat.postMessage"(message) {
      if (message.channel !== channel) return { error: "channel_not_found" };
      const ts = `1700000000.${String(slack.messages.length).padStart(6, "0")}`;
      slack.messages.push({ ...message, ts });
      return { channel, ts };
    },
    "chat.update"(update) {
      const message = slack.messages.find(({ ts }) => ts === update.ts && update.channel === channel);
      return message ? Object.assign(message, update) && { channel, ts: update.ts } : { error: "message_not_found" };
    },
    "chat.postEphemeral": (message) => slack.ephemerals.push(message) && { message_ts: "1700000001.000001" },
    "views.open"({ trigger_id, view }) {
      const modal = JSON.parse(view);
      if (!triggers.delete(trigger_id)) return { error: "invalid_trigger_id" };
      if (modal.title.text.length > 24 || !modal.submit || !areValid(modal.blocks, 100))
        return { error: "invalid_arguments" };
      return { view: slack.views[slack.views.push({ ...modal, id: "V01" }) - 1] };
    },
  };

  function answerTo(method, authorization, args) {
    const needed = method === "apps.connections.open" ? appToken : botToken;
    const isKnown = [appToken, botToken].some((token) => authorization === `Bearer ${token}`);
    if (authorization !== `Bearer ${needed}`) return { error: isKnown ? "not_allowed_token_type" : "invalid_auth" };
    const blocks = args.blocks && JSON.parse(args.blocks);
    return blocks && !areValid(blocks, 50) ? { error: "invalid_blocks" } : methods[method]({ ...args, blocks });
  }

  const { server, host, url } = await serveHttp(async (request, response) => {
    const method = request.url.replace("/api/", "");
    const { token: _, ...args } = Object.fromEntries(new URLSearchParams(await text(request)));
    slack.requests.push(method);
    const failure = slack.failures[method]?.shift();
    if (failure === "hang up") return request.socket.destroy();
    if (typeof failure === "number")
      return response.writeHead(failure, failure === 429 ? { "retry-after": "1" } : {}).end();
    const answer = failure ? { error: failure } : answerTo(method, request.headers.authorization, args);
    response.writeHead(200, { "content-type": "application/json", "x-oauth-scopes": slack.scopes });
    response.end(JSON.stringify({ ok: !answer.error, ...answer }));
  });
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket) => {
    socket.on("message", (data) => {
      const { envelope_id, payload } = JSON.parse(data);
      acks.get(envelope_id)?.(payload);
    });
    socket.send(JSON.stringify({ type: "hello", num_connections: sockets.clients.size }));
  });
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
  });

  /** Sends an envelope over one connection, and gives its acknowledgement's payload. */
  async function send(payload, { envelopeId = randomUUID(), connection = 0 } = {}) {
    await expect.poll(() => sockets.clients.size).toBeGreaterThan(connection);
    const envelope = { type: "interactive", envelope_id: envelopeId, accepts_response_payload: true, payload };
    [...sockets.clients][connection].send(JSON.stringify(envelope));
    return new Promise((resolve) => acks.set(envelopeId, resolve));
  }

  return Object.assign(slack, {
    settings: { slack: { appToken, botToken, channel, apiUrl: `${url}/api/` } },
    sockets: sockets.clients,
    send,
    /** Adds a member of the workspace, and gives their id. */
    member(email, more = {}) {
      const id = `U${slack.users.size}`;
      slack.users.set(id, {
        id,
        team_id: team,
        deleted: false,
        is_bot: false,
        is_email_confirmed: true,
        profile: { email },
        ...more,
      });
      return id;
    },
    /** Waits for a request's message, which later updates change in place. */
    async messageOf(id) {
      const find = () => slack.messages.find(({ blocks }) => JSON.stringify(blocks).includes(id));
      await expect.poll(find).toBeDefined();
      return find();
    },
    click(user, { blocks, ts }, label, options?) {
      const { action_id, value } = buttonsOf({ blocks }).find((button) => button.text.text === label);
      const trigger_id = randomUUID();
      triggers.add(trigger_id);
      const place = {
        team: { id: team },
        channel: { id: channel },
        container: { type: "message", message_ts: ts, channel_id: channel },
      };
      const actions = [{ type: "button", action_id, block_id: "b1", value, action_ts: "1700000002.000001" }];
      return send({ type: "block_actions", user: { id: user }, ...place, trigger_id, actions }, options);
    },
    /** Waits for a form, and submits it with this in its one input. */
    async submit(user, value) {
      await expect.poll(() => slack.views).not.toEqual([]);
      const view = slack.views.at(-1);
      const [{ block_id, element }] = view.blocks;
      const state = { values: { [block_id]: { [element.action_id]: { type: element.type, value } } } };
      return send({ type: "view_submission", team: { id: team }, user: { id: user }, view: { ...view, state } });
    },
    /** Waits for the next message that only this user sees. */
    async toldTo(user) {
      const at = () => slack.ephemerals.findIndex((message) => message.user === user && message.channel === channel);
      await expect.poll(at).not.toBe(-1);
      return textOf(slack.ephemerals.splice(at(), 1)[0]);
    },
  });
}

export const textOf = ({ blocks }) => blocks.flatMap((block) => block.text?.text ?? []).join("\n");

export const buttonsOf = ({ blocks }) => blocks.flatMap((block) => block.elements ?? []);
