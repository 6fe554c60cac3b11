import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Rolldown } from "tsdown";

export const licensesFile = "THIRD-PARTY-LICENSES.md";

/** The folder of the package that a module is in. None for our own. What a package has vendored counts as its own. */
export function packageFolderOf(id: string): string | undefined {
  const folder = /^[^\0]*[/\\]node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/.exec(id)?.[0];
  return !folder || existsSync(join(folder, "package.json")) ? folder : packageFolderOf(dirname(folder));
}

/** Writes the name, version, licence and notices of every package that has code in the bundle. */
export function licenses(): Rolldown.Plugin {
  return {
    name: "licenses",
    generateBundle(_options, bundle) {
      const ids = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
      const folders = new Set(ids.flatMap((id) => packageFolderOf(id) ?? []));
      const sections = [...new Set([...folders].map(sectionOf))].sort();
      const source = ["# Packages that are bundled in Toolkeep", ...sections].join("\n\n");
      this.emitFile({ type: "asset", fileName: licensesFile, source: `${source}\n` });
    },
  };
}

function sectionOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author, repository } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|copying|notice|third.?party)/i.test(file))
    .map(read);
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const facts = { License: license, Author: author?.name ?? author, Source: repository?.url ?? repository };
  const lines = Object.entries(facts).flatMap(([label, value]) => (value ? `- ${label}: ${value}` : []));
  return [`## ${name} ${version}`, lines.join("\n"), ...texts.map((text) => `~~~~\n${text}\n~~~~`)].join("\n\n");
}
