/** From the bottom up. A folder may import only folders of a lower line. docs/architecture.md says what each holds. */
const layers = [
  ["lib", "package.ts"],
  ["model"],
  ["config", "store"],
  ["project.ts", "isolation", "identity", "registry"],
  ["credentials", "policy"],
  ["pipeline"],
  ["sources"],
  ["features"],
  ["ops"],
  ["server"],
  ["gateway"],
  ["cli", "adapters", "index.ts"],
];

const within = (names) => `^src/(${names.join("|")})(/|$)`;
const rule = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...layers.flatMap((layer, level) =>
      layer.map((name) =>
        rule(
          `layer-${name}`,
          "Imports go down the layers.",
          { path: within([name]) },
          { path: "^src/", pathNot: within([name, ...layers.slice(0, level).flat()]) },
        ),
      ),
    ),
    rule("in-a-layer", "Every file is in a layer.", { path: "^src/", pathNot: within(layers.flat()) }, {}),
    rule(
      "servers-stand-apart",
      "The MCP server and the admin API do not import each other.",
      { path: "^src/server/(mcp|admin)/" },
      { path: "^src/server/(mcp|admin)/", pathNot: "^src/server/$1/" },
    ),
    rule("no-cycles", "Not through a type or a lazy import either.", { path: "^src/" }, { circular: true }),
    rule(
      "only-declared-packages",
      "The source imports only what package.json names, which is either installed or bundled.",
      { path: "^src/" },
      {
        dependencyTypes: ["npm-no-pkg", "npm-unknown"],
        dependencyTypesNot: ["type-only", "npm", "npm-dev", "npm-peer"],
      },
    ),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
