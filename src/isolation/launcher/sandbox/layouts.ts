import { existsSync } from "node:fs";
import { mkdir, readlink, realpath } from "node:fs/promises";
import { join } from "node:path";
import type { SandboxLists } from "../../../config/sections/server-sandbox.ts";
import { foldersAbove, follow, isWithin, type Trail } from "../../paths/links.ts";
import { systemPaths } from "../../sandbox/bubblewrap/mounts.ts";
import type { Program } from "../process-group.ts";
import { packageOf, pathsNeededBy } from "../program.ts";
import type { OwnFile } from "./own-files.ts";
import { mountArguments, View } from "./view.ts";

/** The file system of a sandbox. */
export interface Layout {
  /** What it shows, before the gateway's own files are guarded. */
  readonly view: View;
  /** Bubblewrap's arguments, given those that add generated files. */
  arguments(generated: readonly string[]): string[];
}

const certificates = [
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "pki/tls/certs",
  "pki/ca-trust",
  "ca-certificates",
];
const certificateVariables = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"];
const devices = ["null", "zero", "full", "random", "urandom"].map((name) => `/dev/${name}`);

/** Everything, with the gateway's own files guarded. */
export function openLayout(program: Program, own: readonly OwnFile[]): Layout {
  const view = new View();
  view.set("/", "write");
  const home = packageOf(program);
  if (home && !own.some(({ real }) => isWithin(home, real))) view.set(home, "write");
  const guarded = view.guarding(own);
  const { mounts, sealing } = guarded.arguments();
  // A folder that is a mount point anywhere in the sandbox cannot be renamed. These mounts are made on a second copy of
  // the tree and then buried, since a visible one would make moving a file across it fail.
  const pins = guarded.movableFolders(own).sort((a, b) => b.length - a.length);
  const pinning = [
    ...["--tmpfs", "/dev", "--dev-bind", "/", "/dev/pins"],
    ...pins.flatMap((folder) => ["--tmpfs", join("/dev/pins", folder)]),
    ...["--dev-bind", "/dev", "/dev"],
  ];
  return { view, arguments: () => ["--dev-bind", "/", "/", ...pinning, ...mounts, ...sealing] };
}

/** Only the listed paths and what the program needs, again with the gateway's own files guarded. */
export async function listedLayout(
  program: Program,
  lists: SandboxLists,
  own: readonly OwnFile[],
  projectFolder: string,
): Promise<Layout> {
  const view = new View();
  const write = await trailsOf(lists.write);
  const isWritable = (path: string): boolean => write.some(({ real }) => isWithin(real, path));
  // The server could point such a link at any folder, and be shown that at its next start.
  const isSteerable = ({ links }: Trail): boolean => links.some(isWritable);
  const read = await trailsOf(lists.read);
  const steerable = [...read, ...write].flatMap(({ links }) => links).find(isWritable);
  if (steerable)
    throw new Error(`${steerable}, in its \`sandbox\`, is a link that it could change; list the link's target`);
  for (const { real } of write) if (!existsSync(real)) await mkdir(real, { recursive: true });
  const missing = read.find(({ real }) => !existsSync(real));
  if (missing) throw new Error(`${missing.real}, under \`sandbox.read\`, does not exist`);

  const system = await trailsOf([...systemPaths, ...certificates.map((name) => `/etc/${name}`)]);
  for (const { real } of system) if (existsSync(real) && !view.shows(real)) view.set(real, "read");
  const project = await realpath(projectFolder);
  if (view.shows(project) && !view.has(project)) view.set(project, "empty");
  for (const { real } of read) view.set(real, "read");
  for (const { real } of write) view.set(real, "write");
  const needed = await trailsOf([
    program.cwd,
    ...certificateVariables.flatMap((name) => program.env?.[name] ?? []),
    ...(await pathsNeededBy({ ...program, command: process.execPath, args: [] }, isWritable)),
    ...(await pathsNeededBy(program, isWritable)),
  ]);
  const [cwd, ...libraries] = needed.map((trail) => (isSteerable(trail) ? undefined : trail));
  for (const { real } of libraries.filter((trail) => trail !== undefined)) {
    if (existsSync(real) && !view.shows(real)) view.set(real, "read");
  }
  if (cwd && cwd.real !== "/" && !view.shows(cwd.real)) view.set(cwd.real, "empty");
  addScratch(view, ["/tmp", program.env?.HOME, program.env?.TMPDIR]);

  const guarded = view.guarding(own);
  for (const folder of guarded.movableFolders(own)) guarded.set(folder, "write");
  const trails = [...system, ...read, ...write, ...needed].filter(({ real }) => existsSync(real));
  const links = [...new Set(trails.flatMap(({ links }) => links))].filter((link) => !guarded.shows(link));
  const symlinks = await Promise.all(links.map(async (link) => ["--symlink", await readlink(link), link]));
  const { mounts, sealing } = guarded.arguments();
  const root = guarded.has("/") ? mountArguments("/", guarded.accessTo("/")) : [];
  return {
    view,
    arguments: (generated) => [
      ...[...root, ...kernelMounts(), ...mounts, ...symlinks.flat(), ...generated, ...sealing],
      ...(root.length > 0 ? [] : ["--remount-ro", "/"]),
    ],
  };
}

function trailsOf(paths: readonly string[]): Promise<Trail[]> {
  return Promise.all(paths.map((path) => follow("", path)));
}

/** A host folder that is only partly shown stays read-only there, so that a write to it fails instead of being lost. */
function addScratch(view: View, folders: readonly (string | undefined)[]): void {
  const scratch = folders.filter((folder) => folder !== undefined).filter((folder) => /^\/./.test(folder));
  const shown = view.paths();
  for (const folder of scratch) if (!view.shows(folder) && !view.has(folder)) view.set(folder, "scratch");
  for (const folder of shown.flatMap((path) => foldersAbove(path).reverse())) {
    if (!view.has(folder) && view.accessTo(folder) === "scratch") view.set(folder, "empty");
  }
}

/** Not `--dev`, for which bubblewrap adds a second user namespace that has no rights over the sandbox's network. */
function kernelMounts(): string[] {
  const streams = ["stdin", "stdout", "stderr"].map((name, fd) => ["--symlink", `/proc/self/fd/${fd}`, `/dev/${name}`]);
  return [
    ...["--proc", "/proc", "--tmpfs", "/dev", ...devices.flatMap((device) => ["--dev-bind", device, device])],
    ...["--symlink", "/proc/self/fd", "/dev/fd", ...streams.flat(), ...mountArguments("/dev/shm", "scratch")],
    ...["--remount-ro", "/dev"],
  ];
}
