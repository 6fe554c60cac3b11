import { Document, isNode, type Node, visit } from "yaml";
import { didYouMean } from "../lib/suggest.ts";
import { ConfigError, ConfigFile } from "./file.ts";
import { type Config, configFrom } from "./load.ts";
import type { ConfigIssue, KeyPath } from "./normalize.ts";
import { expand } from "./variables.ts";

export const rulesPath: KeyPath = ["policy", "rules"];

/** The list under a file's `policy.rules` as a document of its own, with its comments and its variables unexpanded. */
export function rulesText(file: ConfigFile): string {
  const node = file.document.getIn(rulesPath, true);
  const rules: unknown = Object(Object(file.value).policy).rules;
  if (!rules || (Array.isArray(rules) && rules.length === 0)) return "";
  return yamlText(isNode(node) && !hasAnchors(node) ? node : rules);
}

export function yamlText(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

/** A list of rules as someone typed it, to stand in for `policy.rules`. Its problems are told by its own lines. */
export class RulesDraft {
  readonly #file: ConfigFile;

  /**
   * Throws a `ConfigError` if it is no YAML list, or reads a variable that `current` does not: whoever edits rules in
   * the dashboard must not read the environment with them.
   */
  constructor(text: string, current: string) {
    this.#file = new ConfigFile("rules", text);
    if (!Array.isArray(this.#file.value ?? []))
      throw new ConfigError('rules:1:1 must be a list, in which each rule begins with "- name:"');
    const allowed = variablesIn(new ConfigFile("rules", current));
    const name = variablesIn(this.#file).find((used) => !allowed.includes(used));
    if (name === undefined) return;
    const line = text.split("\n").findIndex((each) => each.includes(name)) + 1 || 1;
    const hint = didYouMean(name, allowed) || "; write $${ for the text itself";
    throw new ConfigError(`rules:${line}:1 reads the variable ${name}, which only an edit of the file can add${hint}`);
  }

  /** What to put in the config file. Anchors are resolved, since one could capture an alias further down that file. */
  get node(): Node {
    const { contents, commentBefore, comment } = this.#file.document.clone();
    const rules = this.#file.value ?? [];
    const isWhole = contents && this.#file.value && !hasAnchors(contents);
    const node: Node = isWhole ? contents : new Document().createNode(rules, { aliasDuplicateObjects: false });
    node.commentBefore = [commentBefore, node.commentBefore].filter(Boolean).join("\n") || undefined;
    node.comment = [node.comment, comment].filter(Boolean).join("\n") || undefined;
    return node;
  }

  /** A config with these rules in place of its own. Throws a `ConfigError` that lists their problems. */
  async appliedTo(config: Config): Promise<Config> {
    const { settings, locate } = await configFrom(new PlacedDraft(this.#file, config));
    const policy = { ...config.settings.policy, rules: settings.policy.rules };
    return { ...config, settings: { ...config.settings, policy }, locate };
  }
}

/** A config file that holds only a draft's rules, and the roles that they may name. */
class PlacedDraft extends ConfigFile {
  readonly #draft: ConfigFile;
  readonly #roles: unknown;

  constructor(draft: ConfigFile, { file = "toolkeep.yaml", settings }: Config) {
    super(file, "");
    this.#draft = draft;
    this.#roles = Object.fromEntries(Object.entries(settings.roles).map(([name, { can }]) => [name, { can }]));
  }

  override get value(): unknown {
    return { roles: this.#roles, policy: { rules: this.#draft.value } };
  }

  override textAt(path: KeyPath): string | undefined {
    return this.#draft.textAt(path.slice(rulesPath.length));
  }

  override locate(issue: ConfigIssue): string {
    return this.#draft.locate({ ...issue, path: issue.path.slice(rulesPath.length) });
  }
}

function variablesIn({ document }: ConfigFile): string[] {
  const names: string[] = [];
  // With every variable set, each reference is reported as used, whether or not it has a default.
  const everySet = new Proxy({}, { get: () => "x", getOwnPropertyDescriptor: () => ({ configurable: true }) });
  visit(document, { Scalar: (_, { value }) => void names.push(...expand(String(value), everySet).used.keys()) });
  return names;
}

function hasAnchors(root: Node): boolean {
  let found = false;
  visit(root, {
    Alias: () => {
      found = true;
    },
    Value: (_, { anchor }) => {
      found ||= anchor !== undefined;
    },
  });
  return found;
}
