import { lstat, readdir } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { ToolError } from "../../../model/errors.ts";
import { follow, isWithin, type Trail } from "../../paths/links.ts";
import { sandboxRoot, type Workspace } from "../../paths/workspace.ts";

/** Programs and libraries. The rest of /usr and /etc is where apps and their secrets live. */
export const systemPaths: readonly string[] = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`]),
  ...["libexec", "include", "share", "local"].map((name) => `/usr/${name}`),
  ...["alternatives", "ld.so.cache", "localtime"].map((name) => `/etc/${name}`),
];

/** A path in the sandbox, and bubblewrap's arguments for it. The last mount of a path wins. */
type Mount = [place: string, args: string[]];

export interface View {
  workspace: Workspace;
  writable: boolean;
  /** The real paths to cover in the workspace, and under the read-only folders. Each of them exists. */
  inside: readonly string[];
  outside: readonly string[];
  readOnly: readonly string[];
}

/** Bubblewrap's arguments for the host's files that a command sees. */
export async function mountArguments(view: View): Promise<string[]> {
  const shared = await Promise.all([...systemPaths, ...view.readOnly].map((path) => readOnlyMounts(path, view)));
  const mounts = new Map([...shared.flat(), ...(await workspaceMounts(view))]);
  return [...mounts].sort(([a], [b]) => a.length - b.length).flatMap(([, args]) => args);
}

async function readOnlyMounts(path: string, { workspace, outside, readOnly }: View): Promise<Mount[]> {
  const trail = await follow("", path);
  const { real } = trail;
  const reason = await whyNotShared(trail, workspace);
  if (reason && !readOnly.includes(path)) return [];
  if (reason)
    throw new ToolError("SANDBOX_ERROR", `No sandbox can start: ${path}, under \`sandbox.read_only\`, ${reason}.`);
  const under = outside.filter((each) => each !== real && isWithin(real, each));
  const covers = under.filter((each) => !under.some((other) => other !== each && isWithin(other, each)));
  return [
    [path, ["--ro-bind", real, path]],
    ...(await Promise.all(covers.map((each) => cover(each, join(path, relative(real, each)))))),
  ];
}

async function whyNotShared({ real, links }: Trail, { root, hidden }: Workspace): Promise<string | undefined> {
  if (hidden.has(real)) return "is Toolkeep's own";
  // One command could make it a link to any folder, for the next to read.
  if ([real, ...links].some((path) => isWithin(root, path))) return "is in the workspace, which commands see already";
  return (await lstat(real).catch(() => undefined)) ? undefined : "does not exist";
}

async function workspaceMounts({ workspace: { root, hidden }, writable, inside: covers }: View): Promise<Mount[]> {
  const placeOf = (real: string): string => join(sandboxRoot, relative(root, real));
  const bind = (real: string, how = writable ? "--bind" : "--ro-bind"): Mount => [
    placeOf(real),
    [how, real, placeOf(real)],
  ];
  const above = (path: string): string[] => (path === root ? [] : [dirname(path), ...above(dirname(path))]);
  const links = hidden.links.filter((link) => isWithin(root, link));

  // A link cannot be mounted over, so its folder is made read-only and the other entries writable again.
  const frozen = writable ? links.map(dirname) : [];
  const thawed = await Promise.all(frozen.map(filesAndFoldersIn));
  return [
    // A mount point cannot be renamed, which keeps each covered path where the gateway will look for it.
    ...[root, ...[...covers, ...links].flatMap(above), ...thawed.flat()].map((path) => bind(path)),
    ...frozen.map((folder) => bind(folder, "--ro-bind")),
    ...(await Promise.all(covers.map((path) => cover(path, placeOf(path))))),
  ];
}

async function filesAndFoldersIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isFile() || entry.isDirectory()).map(({ name }) => join(folder, name));
}

/** A covered folder is empty and read-only, and a covered file cannot be opened. */
async function cover(real: string, place: string): Promise<Mount> {
  const isFolder = (await lstat(real)).isDirectory();
  return [place, isFolder ? ["--tmpfs", place, "--remount-ro", place] : ["--ro-bind", "/dev/null", place]];
}
