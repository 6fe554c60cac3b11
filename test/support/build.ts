import { build } from "tsdown";

/** Every package but two, each of hundreds of files that every start of the CLI would load. */
const leftOut = /^(?!kysely$|yaml$)(@|[\w-]+(\/|$))/;

/**
 * Bundles the source before any test, so that the CLI under test starts fast. Bundling the libraries too would slow
 * every run; test/integration/install.test.ts tries them as they are shipped.
 */
export async function setup() {
  await build({ outDir: ".test-build", dts: false, logLevel: "error", deps: { neverBundle: leftOut } });
}
