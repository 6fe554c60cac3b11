import type { Catalogue } from "../../registry/catalogue.ts";
import type { Feature, Host } from "../feature.ts";
import { ToolFinder } from "./find.ts";
import { groupsOf } from "./groups.ts";
import { KeptResults } from "./results/kept.ts";
import { Projector } from "./results/select.ts";
import { smallResults } from "./results/stage.ts";
import { type Dispatcher, listingOf } from "./surface.ts";
import { callReadonlyTool } from "./tools/call-readonly.ts";
import { callTool } from "./tools/call-tool.ts";
import { describeTool } from "./tools/describe-tool.ts";
import { dispatcherFor } from "./tools/dispatcher.ts";
import { readResultTool } from "./tools/read-result.ts";
import { runCodeTool } from "./tools/run-code.ts";
import { searchTools } from "./tools/search-tools.ts";

/** All that keeps a large catalogue cheap for a model: the meta-tools, the surfaces and small results. */
export function catalogueFeature(host: Host): Feature {
  const { registry, pipeline, settings, store, secrets, log } = host;
  const finder = new ToolFinder(host);
  const kept = new KeptResults(store, () => settings().results, log);
  const projector = new Projector();
  registry.offer({ kind: "system", name: "meta-tools" }, [
    searchTools(finder),
    describeTool,
    callTool,
    callReadonlyTool(dispatchersOf),
    runCodeTool(settings, secrets),
    readResultTool(kept, projector, settings),
  ]);

  // A change of config makes a new catalogue too.
  const made = new WeakMap<Catalogue, Dispatcher[]>();
  function dispatchersOf(catalogue: Catalogue): Dispatcher[] {
    const { mcpProvider, groups } = settings();
    if (mcpProvider.surface !== "grouped") return [];
    const dispatchers =
      made.get(catalogue) ??
      groupsOf(catalogue, groups).map((group) => ({ group, tool: dispatcherFor(group, finder) }));
    made.set(catalogue, dispatchers);
    return dispatchers;
  }
  registry.derived = (catalogue, name) => dispatchersOf(catalogue).find(({ tool }) => tool.name === name)?.tool;

  pipeline.surface = (view) => listingOf(view, settings(), dispatchersOf(view.catalogue));

  return {
    stages: { observe: [smallResults(kept, projector, settings)] },
    apply: () => finder.apply(),
    serve: () => finder.serve(),
    prune: () => finder.prune(),
    close: () => Promise.all([finder.close(), projector.close().then(() => kept.close())]),
  };
}
