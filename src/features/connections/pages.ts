import { html } from "hono/html";
import type { ConfiguredAccounts } from "../../credentials/accounts/source-accounts.ts";
import { labelOf, type Person } from "../../identity/people.ts";
import { escapeInvisible } from "../../lib/invisible.ts";
import type { Page } from "../sign-in/page.ts";
import { fieldsOf } from "./service.ts";

/** The form that connects a source: its fields, if it has any, and a button. `proof` shows that a post came from it. */
export function formPage(source: ConfiguredAccounts, person: Person, proof: string, problem?: string): Page {
  const inputs = fieldsOf(source.settings.perUser).map(
    ({ name, label, secret }) =>
      html`<p><label>${label}<input type="${secret ? "password" : "text"}" name="${name}" required autocomplete="off" spellcheck="false"></label></p>`,
  );
  const body = html`<p>You are <strong><bdi>${escapeInvisible(labelOf(person))}</bdi></strong>. Your agents will act at ${source.name} with the account that you connect here, in place of any that you connected before.</p>
${problem && html`<p role="alert"><strong>${problem}</strong></p>`}
<form method="post">
<input type="hidden" name="_proof" value="${proof}">
${inputs}
<button class="primary">Connect</button>
</form>`;
  return { title: `Connect ${source.name}`, body, status: problem ? 400 : 200 };
}

export function connectedPage(name: string): Page {
  return { title: `${name} is connected`, body: "You can close this page, and go back to your agent." };
}

export function failedPage(name: string, why: string, retryUrl: string, status: Page["status"]): Page {
  const body = html`<p>${why}</p><p><a href="${retryUrl}">Try again</a></p>`;
  return { title: `${name} was not connected`, body, status };
}

/** It does not say whose the link is. */
export function foreignLinkPage(person: Person): Page {
  const body = `You are signed in as ${escapeInvisible(labelOf(person))}, and this link is for someone else. Nothing was connected. Your own agent gives you a link of your own.`;
  return { title: "This link is not yours", body, status: 403 };
}

export const foreignFormPage: Page = {
  status: 403,
  title: "The form was not accepted",
  body: "It did not come from the page that you were shown, or you have signed in again since. Open the link again.",
};

export const unknownCallbackPage: Page = {
  status: 400,
  title: "Nothing was connected",
  body: "This answer was already used, is more than 15 minutes old, or was asked for in another browser. Open the link again.",
};
