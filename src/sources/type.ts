import type { Settings } from "../config/settings.ts";
import type { Accounts } from "../credentials/accounts/accounts.ts";
import type { Egress } from "../isolation/egress/egress.ts";
import type { Source, SourceKind } from "../model/source.ts";
import type { Project } from "../project.ts";
import type { BuiltinHost } from "./builtins/host.ts";
import type { LocalDocument } from "./documents.ts";

/** What the gateway gives a source. */
export interface SourceHost extends Project {
  readonly egress: Egress;
  readonly accounts: Accounts;
  readonly builtins: BuiltinHost;
  /** A source keeps its own in here for as long as it runs. */
  readonly documents: Set<LocalDocument>;
  /** The keys of the channels that operators are notified on. */
  noticeChannels(): string[];
}

/** A kind of source that the config can name. `sources/types.ts` lists them. */
export interface SourceType {
  readonly kind: SourceKind;
  /** The setting that lists its entries, if each has a name that begins the names of its tools. */
  readonly section?: keyof Settings;
  /** The sources of this kind that the settings ask for. */
  sources(settings: Settings): SourceSpec[];
  /** The systems that the settings name. An approved call runs only where these are the same. `folder` is where a program runs. */
  systems?(settings: Settings): { name: string; target: unknown; credentials?: unknown; folder?: string }[];
}

/** One configured source, before it is started. */
export interface SourceSpec {
  readonly name: string;
  /** The settings that it depends on. It is replaced when they change, and left running when they don't. */
  readonly settings: unknown;
  /** It waits on a network or a process, and so must not hold up start-up. */
  readonly isRemote?: boolean;
  /** The files that it loads, which file tools must not reach. */
  readonly files?: readonly string[];
  /** Import the source's code here, so that a kind which no config names is never loaded. */
  create(host: SourceHost): Promise<Source>;
}
