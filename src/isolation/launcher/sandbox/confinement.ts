import type { SandboxLists } from "../../../config/sections/server-sandbox.ts";
import type { Settings } from "../../../config/settings.ts";

/** What a server's process is kept from. */
export interface Confinement {
  /** With lists it gets only what they name, with none all but the gateway's own files, and with `false` everything. */
  readonly lists: SandboxLists | false | undefined;
  readonly bubblewrap: string;
  /** The config's folder. */
  readonly projectFolder: string;
  /** Runs before a sandbox is laid out. */
  prepare(): Promise<void>;
  /** Called again whenever the files may have changed. */
  ownFiles(): OwnFiles;
  egress(): Settings["egress"];
  warn(message: string): void;
}

/** The gateway's own files, by absolute paths that need not exist. */
export interface OwnFiles {
  /** Hidden from every server. */
  readonly secret: readonly string[];
  /** Those of `secret` that editors and commands replace. */
  readonly replaceable: readonly string[];
  /** Read-only to every server, since they decide what the gateway runs. */
  readonly code: readonly string[];
  /** Whether a new file of this name, beside a secret one, may add to `secret`. */
  mayBeSecret(name: string): boolean;
}
