import { basename, resolve } from "node:path";
import { globSync } from "tinyglobby";
import type { Rolldown } from "tsdown";

/** What a start loads, step by step. A short command stops after the first, and the library may after the second. */
const steps: Readonly<Record<string, string[]>> = {
  project: ["src/project.ts", "src/store/sqlite/database.ts"],
  gateway: ["src/gateway/gateway.ts"],
  endpoint: ["src/server/mcp/http/endpoint.ts"],
  builtins: ["src/sources/builtins/source.ts"],
};

/**
 * Puts each step of a start in few files. Left alone, the bundler makes some 200, and Node takes longer to find and
 * link them than to run them. What a worker or every command needs is kept apart, so that those load no more.
 */
export function startChunks(): Rolldown.CodeSplittingGroup {
  let names: Map<string, string> | undefined;
  return {
    name(id, graph) {
      names ??= chunkNames(graph);
      return names.get(id) ?? null;
    },
  };
}

function chunkNames(graph: Rolldown.ChunkingContext): Map<string, string> {
  function reached(files: string[], isLazyToo: boolean = false): Set<string> {
    const ids = new Set(files.map((file) => resolve(file)));
    for (const id of ids) {
      const { importedIds = [], dynamicallyImportedIds = [] } = graph.getModuleInfo(id) ?? {};
      for (const next of [...importedIds, ...(isLazyToo ? dynamicallyImportedIds : [])]) ids.add(next);
    }
    return ids;
  }
  const users = [
    { name: "cli", ids: reached(["src/cli/program.ts"]) },
    ...globSync("src/**/*.worker.ts")
      .sort()
      .map((file) => ({ name: basename(file, ".worker.ts"), ids: reached([file], true) })),
  ];
  const names = new Map<string, string>();
  for (const [step, files] of Object.entries({ ...steps, commands: ["src/cli/program.ts"] })) {
    for (const id of reached(files)) {
      if (!names.has(id))
        names.set(id, [step, ...users.flatMap(({ name, ids }) => (ids.has(id) ? name : []))].join("-"));
    }
  }
  return names;
}

/** The source loads only the built-ins in use. Bundled, all of them in one file load sooner than ten in ten files. */
export function eagerBuiltins(): Rolldown.Plugin {
  return {
    name: "eager-builtins",
    transform: {
      filter: { id: /src[/\\]sources[/\\]builtins[/\\]loaders\.ts$/ },
      handler(source) {
        const imports: string[] = [];
        const body = source.replace(/\bimport\(("[^"]+")\)/g, (_, path) => {
          const name = `builtin${imports.length}`;
          imports.push(`import ${name} from ${path};`);
          return `Promise.resolve({ default: ${name} })`;
        });
        return [...imports, body].join("\n");
      },
    },
  };
}
