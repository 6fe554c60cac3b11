import { addressOf } from "../../config/address.ts";
import { isSafeIssuer } from "../../config/sections/access.ts";
import { Connections, type StoredConnection } from "../../features/connections/service.ts";
import type { Host } from "../../features/feature.ts";
import { commandLine } from "../../lib/command-line.ts";
import { counted, type Finding, fail, ok, warn } from "./finding.ts";

const subject = "connections";

/** Whether people can connect their own accounts, and whether the stored ones still count. */
export async function checkConnections(host: Host): Promise<Finding[]> {
  const { accounts, sources, registry, settings, store } = host;
  await sources.started();
  const { auth, roles, server } = settings();
  const stored = await new Connections(host).stored();
  const address = addressOf(settings());
  const findings: (Finding | false)[] = [];

  for (const [name, entry] of accounts.entries) {
    const { oauth } = entry.perUser ?? {};
    const own = stored.filter(({ source }) => source === name);
    const count = (state: StoredConnection["state"]): number => own.filter((each) => each.state === state).length;
    const urls = ["spec" in entry ? entry.baseUrl : entry.url, oauth?.authorizeUrl, oauth?.tokenUrl, oauth?.revokeUrl];
    const plain = urls.find((url) => url !== undefined && !isSafeIssuer(url));
    const redirect = oauth?.clientId
      ? ` Its OAuth client must allow the redirect URI ${address}/connect/${name}/callback.`
      : "";
    findings.push(
      ok(
        subject,
        `${name} acts as each person, with ${counted(count("connected"), "account")} connected and ${count("expired")} expired.${redirect}`,
      ),
      count("missing") > 0 &&
        warn(
          subject,
          `${name} has changed since ${counted(count("missing"), "account")} had been connected, so their people must connect again.`,
        ),
      plain !== undefined &&
        warn(subject, `People's credentials for ${name} go to ${new URL(plain).origin} unencrypted. Use https.`),
      Boolean(oauth) &&
        !auth.signIn &&
        Object.values(roles).every(({ members }) => members.length === 0) &&
        fail(subject, `Nobody can sign in to connect ${name}, as no role has members. Add one under roles.`),
    );
  }
  for (const name of new Set(stored.map(({ source }) => source).filter((source) => !accounts.entries.has(source))))
    findings.push(
      warn(
        subject,
        `Accounts are stored for ${name}, which is not in use. \`${commandLine("connections revoke")}\` erases them.`,
      ),
    );
  for (const { name, definition } of registry.catalogue.tools) {
    for (const source of definition.accounts?.filter((each) => !accounts.entries.has(each)) ?? [])
      findings.push(fail(subject, `${name} needs an account at ${source}, and no source with per_user has that name.`));
  }
  if (accounts.entries.size > 0) {
    findings.push(
      !server.publicUrl &&
        warn(subject, `Links to connect lead to ${address}. Set server.public_url to where people reach the gateway.`),
      !store.isDurable && warn(subject, "The store is in memory, so a restart disconnects everyone. Set store.url."),
    );
  }
  return findings.flatMap((finding) => finding || []);
}
