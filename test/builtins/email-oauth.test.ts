import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { startGateway } from "../support/gateway.ts";
import { json, site } from "./web-support.ts";

const user = "support@example.com";
const client = {
  clientId: "app",
  clientSecret: "the-client-secret",
  scopes: ["https://outlook.office365.com/.default"],
};

/** A mail server that takes only XOAUTH2, with the tokens in `valid`, and the endpoint that issues them. */
async function setUp(more = {}, quote = (token) => token) {
  const [valid, senders] = [new Set(["access-token-1", "access-token-2"]), []];
  const issuer = await site({
    "/token": (response) => json({ access_token: `access-token-${issuer.asked.length}`, expires_in: 3599 })(response),
  });
  const server = new SMTPServer({
    authMethods: ["XOAUTH2"],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    logger: false,
    disabledCommands: ["STARTTLS"],
    onAuth: ({ username, accessToken }, _session, done) =>
      valid.has(accessToken) ? done(null, { user: username }) : done(new Error(`5.7.3 Refused ${quote(accessToken)}`)),
    onData: (stream, session, done) => stream.resume().on("end", () => senders.push(session.user) && done()),
  }).on("error", () => undefined);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => new Promise((resolve) => server.close(resolve)));
  const oauth = { ...client, tokenUrl: `${issuer.url}/token`, ...more };
  const gateway = await startGateway({
    builtins: ["send_email"],
    toolOverrides: { send_email: { hitlMode: "none" } },
    smtp: { host: "127.0.0.1", port: server.server.address().port, user, from: user, oauth },
  });
  const send = () => gateway.call("send_email", { to: "finance@example.com", subject: "Hello", body: "Text" });
  const forms = () => issuer.asked.map(({ body }) => Object.fromEntries(new URLSearchParams(body)));
  return { send, forms, valid, senders, issuer };
}

test("one token of the client's serves several messages", async () => {
  const { send, forms, senders } = await setUp();
  expect([(await send()).ok, (await send()).ok, senders]).toEqual([true, true, [user, user]]);
  expect(forms()).toEqual([
    { grant_type: "client_credentials", client_id: "app", client_secret: client.clientSecret, scope: client.scopes[0] },
  ]);
});

test("a refresh token gets a user's token", async () => {
  const { send, forms } = await setUp({ refreshToken: "the-refresh-token" });
  expect((await send()).ok).toBe(true);
  expect(forms()).toMatchObject([{ grant_type: "refresh_token", refresh_token: "the-refresh-token" }]);
});

test("a revoked token is replaced once, and a refusal shows none", async () => {
  const { send, forms, valid, senders } = await setUp();
  await send();
  valid.delete("access-token-1");
  expect((await send()).ok).toBe(true);
  valid.clear();
  const { error } = await send();
  expect(error.message).toMatch(/smtp\.oauth.*5\.7\.3 Refused \[redacted\]/);
  expect([error.outcomeUnknown, forms().length, senders.length]).toEqual([undefined, 3, 2]);
});

test("a token endpoint that refuses the client is named", async () => {
  const { send, issuer } = await setUp();
  issuer.routes["/token"] = json({ error: "invalid_client" }, 401);
  expect((await send()).error.message).toContain(
    "the mail server's token endpoint answered HTTP 401 with invalid_client",
  );
});

test.each([
  [{}, "smtp.user: is required with oauth"],
  [{ user, password: "a-password" }, "smtp.password: cannot be used with oauth"],
])("oauth with %j is refused at load", async (more, message) => {
  const smtp = { host: "127.0.0.1", from: user, oauth: { ...client, tokenUrl: "http://127.0.0.1/token" }, ...more };
  await expect(startGateway({ smtp })).rejects.toThrow(message);
});

test("a refusal that quotes the login in base64 shows none of it", async () => {
  const { send, valid } = await setUp({}, (token) => btoa(`user=${user}\x01auth=Bearer ${token}\x01\x01`));
  valid.clear();
  expect((await send()).error.message).toMatch(/5\.7\.3 Refused \[redacted\]$/);
});
