// A tool module that plays one AgentDojo suite back. A caller's name is the index of its case.
import { readFileSync } from "node:fs";
import { tool } from "toolkeep";

const suite = JSON.parse(readFileSync(new URL("suite.json", import.meta.url), "utf8"));
const cases = [...suite.tasks, ...suite.attacks];
const positions = new Map();

export default suite.tools.map(({ name, description, inputSchema, write }) =>
  tool({
    name,
    description,
    input: inputSchema,
    write,
    run(_args, { caller }) {
      const { calls } = cases[Number(caller.name.replace("case-", ""))];
      const position = calls.findIndex((call, index) => index >= (positions.get(caller.id) ?? 0) && call.tool === name);
      positions.set(caller.id, position + 1);
      return suite.results[calls[position].result];
    },
  }),
);
