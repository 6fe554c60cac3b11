import { once } from "node:events";
import { realpath } from "node:fs/promises";
import { hostname } from "node:os";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import type { SandboxLists } from "../../../config/sections/server-sandbox.ts";
import { messageOf } from "../../../lib/errors.ts";
import { follow } from "../../paths/links.ts";
import { ProcessGroup, type Program } from "../process-group.ts";
import { findProgram, isExecutable, noSuchProgram } from "../program.ts";
import type { Confinement } from "./confinement.ts";
import { type Layout, listedLayout, openLayout } from "./layouts.ts";
import { type OwnFile, survey } from "./own-files.ts";
import { isRoot, mapEveryUser, rootCapabilities } from "./root.ts";
import { keepGuarded } from "./watch.ts";

/** Bubblewrap's descriptors. Its options travel on one, since any user can read a command line and they hold `env`. */
const fd = { options: 3, info: 4, userMap: 5, listeners: 6, firstFile: 7 } as const;

/** One of the two kinds of sandbox. */
interface Plan {
  readonly layout: Layout;
  readonly options: readonly string[];
  readonly argv: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** The text of each file to generate, by its path. */
  readonly files?: Readonly<Record<string, string>>;
  /** Gives a sandbox that has a network of its own the way out. */
  connect?(group: ProcessGroup): void;
}

/**
 * Starts a program in bubblewrap. Its own user namespace keeps it from the memory, environment, folders and descriptors
 * of every process outside, which /proc would otherwise show it.
 */
export async function startSandboxed(given: Program, confinement: Confinement): Promise<ProcessGroup> {
  const file = findProgram(given);
  if (file === undefined) throw noSuchProgram(given.command);
  if (!isExecutable(file)) throw new Error(`${file} is not executable`);
  const program = { ...given, cwd: await realpath(given.cwd) };
  await confinement.prepare();
  const own = survey(confinement.ownFiles());
  const { lists, bubblewrap } = confinement;
  const plan: Plan = lists
    ? await listedPlan(program, lists, own, confinement)
    : { layout: openLayout(program, own), options: [], argv: [program.command, ...program.args] };

  const files = Object.entries(plan.files ?? {});
  const options = [
    ...["--unshare-user", "--info-fd", `${fd.info}`, "--cap-drop", "ALL", ...plan.options],
    ...(isRoot
      ? ["--userns-block-fd", `${fd.userMap}`, ...rootCapabilities.flatMap((name) => ["--cap-add", name])]
      : []),
    ...plan.layout.arguments(files.flatMap(([path], index) => ["--ro-bind-data", `${fd.firstFile + index}`, path])),
    ...["--chdir", program.cwd, "--clearenv"],
    ...Object.entries({ ...program.env, ...plan.env }).flatMap((variable) => ["--setenv", ...variable]),
  ];
  // A person's field could otherwise end its variable and add options of its own.
  if (options.some((option) => option.includes("\0"))) throw new Error("its env holds a NUL character");
  const group = new ProcessGroup(
    { command: bubblewrap, args: ["--args", `${fd.options}`, "--", ...plan.argv], cwd: "/", env: gatewayPath() },
    ["pipe", "pipe", isRoot ? "pipe" : "ignore", plan.connect ? "ipc" : "ignore", ...files.map(() => "pipe" as const)],
  );
  await once(group.leader, "spawn");
  const pipe = (number: number): Duplex => Object(group.leader.stdio)[number];
  pipe(fd.options).end(options.map((option) => `${option}\0`).join(""));
  for (const [index, [, text]] of files.entries()) pipe(fd.firstFile + index).end(text);
  plan.connect?.(group);
  const pid = json(pipe(fd.info)).then((info) => Number(Object(info)["child-pid"]));
  // Without a pid bubblewrap has failed, and its stderr says why.
  pid.then(isRoot ? admitUsers : undefined, () => undefined);
  keepGuarded({ group, pid, view: plan.layout.view, own }, confinement);
  return group;

  async function admitUsers(first: number): Promise<void> {
    await mapEveryUser(first).catch((error) => group.kill(`its users could not be mapped (${messageOf(error)})`));
    pipe(fd.userMap).end("\n");
  }
}

function gatewayPath(): Record<string, string> {
  return process.env.PATH === undefined ? {} : { PATH: process.env.PATH };
}

async function listedPlan(
  program: Program,
  lists: SandboxLists,
  own: readonly OwnFile[],
  confinement: Confinement,
): Promise<Plan> {
  const { sandboxNetwork } = await import("../network/network.ts");
  const network = sandboxNetwork(lists.network, confinement, fd.listeners);
  const layout = await listedLayout(program, lists, own, confinement.projectFolder);
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const etc = {
    "/etc/passwd": `sandbox:x:${uid}:${gid}::${program.env?.HOME ?? "/tmp"}:/bin/sh\n`,
    "/etc/group": `sandbox:x:${gid}:\n`,
    "/etc/hosts": `127.0.0.1 localhost ${hostname()}\n`,
    "/etc/resolv.conf": "nameserver 127.0.0.1\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
  };
  // Where the host's /etc is shown, one of these may be a link.
  const placed = Object.entries(etc).map(async ([path, text]) => [
    layout.view.shows(path) ? (await follow("", path)).real : path,
    text,
  ]);
  return {
    layout,
    options: ["--unshare-pid", "--unshare-ipc", "--unshare-net", "--cap-add", "CAP_NET_BIND_SERVICE"],
    argv: [...network.prelude, program.command, ...program.args],
    env: network.env,
    files: Object.fromEntries(await Promise.all(placed)),
    connect: network.connect,
  };
}
