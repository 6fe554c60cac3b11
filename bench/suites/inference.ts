import { coreOf } from "../../src/gateway/gateway.ts";
import { createGateway } from "../../src/index.ts";
import { destinationPaths } from "../../src/registry/destinations/paths.ts";
import { publishedDocuments, suiteGitea } from "../documents.ts";
import { afterSuite } from "../processes.ts";
import type { Suite } from "../report.ts";

const inference: Suite = async () => {
  const gitea = await suiteGitea();
  // GitHub's operations are only listed, so they too point at this run's own server.
  const github = { name: "github", spec: (await publishedDocuments()).github, baseUrl: gitea.baseUrl };
  const gateway = await createGateway({ apis: [gitea.api, github], onLog() {} });
  afterSuite(() => gateway.close());
  const { sources, registry } = coreOf(gateway);
  await sources.started();
  return {
    title: "Inferred destinations",
    method:
      "The operations of two published OpenAPI documents, with no override. An open schema is judged in each call.",
    rows: ["gitea", "github"].map((api) => {
      const tools = registry.catalogue.tools.filter(({ origin }) => origin.name === api);
      const writes = tools.filter((tool) => tool.writes).map(destinationPaths);
      return {
        api,
        operations: tools.length,
        writes: writes.length,
        "with a destination": writes.filter(({ paths }) => paths.length > 0).length,
        "with none, but an open schema": writes.filter(({ paths, isOpen }) => paths.length === 0 && isOpen).length,
      };
    }),
    targets: [],
  };
};

export default inference;
