import { setTimeout as sleep } from "node:timers/promises";
import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";

const maxSearches = 60;

const call = (name, args) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }] });
const textOf = (content) => (typeof content === "string" ? content : JSON.stringify(content));

/**
 * A model on loopback that follows `script`, an async generator. Each `yield [tool, args]` has the client call that
 * tool and gives the result's text, and the script's return value is the final answer. `failures` has what it threw.
 */
export async function scriptedModel(script, prompt) {
  const failures = [];
  let deferred;
  let searches = 0;

  async function reply({ messages, tools = [] }) {
    // Clients also ask for such things as a title, and then offer no tools.
    if (tools.length === 0 || !JSON.stringify(messages).includes(prompt)) return { content: "Orders" };
    const result = textOf(messages.findLast(({ role }) => role === "tool")?.content);
    const step = deferred ?? (await script.next(result));
    if (step.done) return { content: step.value ?? "The script has ended." };
    const [wanted, args] = step.value;
    // Each client puts its own prefix before a server's tools.
    const offered = tools.map((tool) => tool.function.name);
    const name = offered.find((each) => each.endsWith(wanted));
    // Claude Code offers a server's tool only once the model has asked for it, and says when to ask again.
    const mayAsk = !deferred || /still connecting/.test(result);
    deferred = !name && mayAsk && offered.includes("ToolSearch") && ++searches < maxSearches ? step : undefined;
    if (deferred) return sleep(500, call("ToolSearch", { query: `select:mcp__acme__${wanted}` }));
    if (!name)
      throw new Error(`The model was not offered ${wanted}, only ${offered.join(", ")}. It last read: ${result}`);
    return call(name, args);
  }

  const mock = new LLMock({ host: "127.0.0.1", port: 0, logLevel: "silent" });
  const response = (request) =>
    reply(request).catch((error) => {
      failures.push(error.message);
      return { content: "The script has failed." };
    });
  mock.addFixture({ match: { predicate: () => true }, response });
  await mock.start();
  onTestFinished(() => mock.stop());
  return { url: mock.url, failures };
}
