// An agent as the SDK's users write one. toolkeep.mjs is what `toolkeep connect openai-agents` printed.
import { Agent, run } from "@openai/agents";
import { server } from "./toolkeep.mjs";

await server.connect();
try {
  const agent = new Agent({ name: "support", model: "mock", mcpServers: [server] });
  console.log((await run(agent, process.argv[2])).finalOutput);
} finally {
  await server.close();
}
