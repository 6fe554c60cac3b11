import { z } from "zod";
import { type ToolDefinition, tool } from "../../../model/definition.ts";
import { isToolError } from "../../../model/errors.ts";
import type { BuiltinHost } from "../host.ts";
import { filePath } from "./fields.ts";
import { fileDiff } from "./file-diff.ts";
import { readText } from "./text.ts";
import { inTurn } from "./turns.ts";
import { workspaceOf } from "./workspace.ts";

export default function fileWrite(host: BuiltinHost): ToolDefinition {
  return tool({
    name: "file_write",
    description:
      "Create a text file in the workspace, with its folders, or replace one whole; to change a part, use file_edit. Returns its size and whether it is new.",
    input: z.strictObject({ path: filePath, content: z.string() }),
    write: true,
    risk: "medium",
    annotations: { idempotentHint: true, openWorldHint: false },
    async preview({ path, content }, ctx) {
      const before = await readText(await workspaceOf(host), path).catch((error: unknown) => {
        if (isToolError(error) && error.code === "NOT_FOUND") return undefined;
        throw error;
      });
      return fileDiff(path, before, content, ctx);
    },
    async run({ path, content }) {
      const workspace = await workspaceOf(host);
      const created = await inTurn(await workspace.resolve(path), () => workspace.write(path, content));
      return { path, bytes: Buffer.byteLength(content), created };
    },
  });
}
