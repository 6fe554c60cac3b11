// An agent as LangChain's users write one. toolkeep.mjs is what `toolkeep connect langchain` printed.
import { ChatOpenAI } from "@langchain/openai";
import { createAgent } from "langchain";
import { adapter } from "./toolkeep.mjs";

try {
  const agent = createAgent({ model: new ChatOpenAI({ model: "mock" }), tools: await adapter.listTools() });
  const { messages } = await agent.invoke({ messages: [{ role: "user", content: process.argv[2] }] });
  console.log(messages.at(-1).text);
} finally {
  await adapter.close();
}
