import { join } from "node:path";
import { startGitea } from "../test/support/gitea.ts";
import { afterSuite, installed, root } from "./processes.ts";

/** Published API descriptions, by the path of each. They are fetched, and never kept in this repository. */
export async function publishedDocuments(): Promise<Record<"github" | "netlify" | "figma" | "readme", string>> {
  const packages = ["@octokit/openapi@24.0.0", "@netlify/open-api@2.63.1", "@figma/rest-api-spec@0.47.0"];
  const modules = join(await installed("documents", packages), "node_modules");
  return {
    github: join(modules, "@octokit/openapi/generated/api.github.com.json"),
    netlify: join(modules, "@netlify/open-api/dist/swagger.json"),
    figma: join(modules, "@figma/rest-api-spec/openapi/openapi.yaml"),
    readme: join(root, "node_modules/@readme/oas-examples/3.1/json/readme.json"),
  };
}

/** GitHub's GraphQL schema, in both of the forms in which it is published. */
export async function githubSchema(): Promise<Record<"sdl" | "json", string>> {
  const modules = join(await installed("graphql-schema", ["@octokit/graphql-schema@16.0.0"]), "node_modules");
  const folder = join(modules, "@octokit/graphql-schema");
  return { sdl: join(folder, "schema.graphql"), json: join(folder, "schema.json") };
}

/** A real Gitea that lasts as long as the suite. */
export async function suiteGitea(): ReturnType<typeof startGitea> {
  const gitea = await startGitea();
  afterSuite(gitea.stop);
  return gitea;
}
