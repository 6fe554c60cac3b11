import { type ReactNode, useEffect, useState } from "react";
import { type ApiError, request, withQuery } from "../api/client.ts";
import { queryClient, useChange } from "../api/queries.ts";
import { useSignInMethods } from "../api/rights.ts";
import { deleteDrafts } from "../ui/drafts.ts";
import { Field, Form, Submit } from "../ui/form.tsx";
import { Problem } from "../ui/states.tsx";
import logo from "./logo.svg";

const linkMark = "#sign-in=";

/** Nothing that was read before is shown to the next operator. */
async function signIn(credential: { token: string } | { link: string }): Promise<void> {
  await request("POST", "session", credential);
  await queryClient.resetQueries();
}

export async function signOut(): Promise<void> {
  deleteDrafts();
  await request("DELETE", "session");
  location.reload();
}

/** Uses the one-time link in the address, and takes it out of the address and the history. */
export function useSignInLink(): { isPending: boolean; error?: ApiError } {
  const [state, setState] = useState<{ isPending: boolean; error?: ApiError }>({
    isPending: location.hash.startsWith(linkMark),
  });
  useEffect(() => {
    const redeem = (): void => {
      if (!location.hash.startsWith(linkMark)) return;
      const link = location.hash.slice(linkMark.length);
      history.replaceState(null, "", location.pathname + location.search);
      signIn({ link }).then(
        () => setState({ isPending: false }),
        (error: ApiError) => setState({ isPending: false, error }),
      );
    };
    redeem();
    addEventListener("hashchange", redeem);
    return () => removeEventListener("hashchange", redeem);
  }, []);
  return state;
}

export function SignIn({ linkError }: { linkError?: ApiError }): ReactNode {
  const attempt = useChange(signIn);
  const { provider: hasProvider, commands } = useSignInMethods() ?? {};
  return (
    <main className="alone">
      <title>Sign in · Toolkeep</title>
      <div className="card sign-in">
        <img src={logo} alt="" width={44} height={44} />
        <h1>Sign in to Toolkeep</h1>
        {hasProvider && (
          <>
            <a
              className="button primary"
              href={withQuery("auth/sign-in", { return_to: location.pathname + location.search })}
            >
              Sign in with SSO
            </a>
            <p className="or small">or with an operator's token</p>
          </>
        )}
        <Form onSubmit={(field) => attempt.mutate({ token: field("token") })}>
          <Field label="Token">
            <input name="token" type="password" required autoComplete="current-password" placeholder="tk_…" />
          </Field>
          <Problem error={attempt.isIdle ? linkError : attempt.error} />
          <Submit of={attempt} isSecondary={hasProvider}>
            Sign in
          </Submit>
        </Form>
        {commands && (
          <div className="stack tight muted small">
            <p>If you were invited, open the link that you were sent.</p>
            <p>On the gateway's machine, this prints a sign-in link:</p>
            <code className="command">{commands.link}</code>
            <p>And this makes an operator's token to paste here:</p>
            <code className="command">{commands.token}</code>
          </div>
        )}
      </div>
    </main>
  );
}
