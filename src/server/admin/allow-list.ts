import type { TokenRecord } from "../../identity/tokens.ts";
import { mayBelongTo, nameMatcher } from "../../lib/glob.ts";
import { didYouMean } from "../../lib/suggest.ts";
import type { AdminParts } from "./parts.ts";

/**
 * A sentence for each entry of a token's allow-list that gives it no tool. Only tools within the token's rights are
 * looked at, so that nobody learns of another by making a token.
 */
export async function allowListWarnings(parts: AdminParts, token: TokenRecord | undefined): Promise<string[]> {
  const caller = token?.tools && (await parts.directory.callerOfToken(token));
  if (!token?.tools || !caller) return [];
  const view = parts.pipeline.view({ ...caller, tools: undefined, personId: undefined }, "mcp");
  const names = view.tools.map(({ name }) => name);
  // What such a server offers is known only once its person has connected.
  const personal = parts.settings().mcpServers.filter(({ perUser }) => perUser);
  return token.tools
    .filter((pattern) => !names.some(nameMatcher([pattern])))
    .filter((pattern) => !personal.some(({ name }) => mayBelongTo(pattern, name)))
    .map(
      (pattern) =>
        `${JSON.stringify(pattern)} in the allow-list matches no tool within the token's rights${didYouMean(pattern, names) || "."}`,
    );
}
