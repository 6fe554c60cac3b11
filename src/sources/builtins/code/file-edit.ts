import { z } from "zod";
import { type ToolDefinition, tool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { BuiltinHost } from "../host.ts";
import { filePath } from "./fields.ts";
import { fileDiff } from "./file-diff.ts";
import { maxFileBytes, readText } from "./text.ts";
import { inTurn } from "./turns.ts";
import { workspaceOf } from "./workspace.ts";

const input = z.strictObject({
  path: filePath,
  old_text: z.string().min(1),
  new_text: z.string(),
  replace_all: z.boolean().default(false),
});

export default function fileEdit(host: BuiltinHost): ToolDefinition {
  return tool({
    name: "file_edit",
    description:
      "Replace exact text in a workspace file. `old_text` must occur once, unless `replace_all` is set. Returns the number of replacements.",
    input,
    write: true,
    risk: "medium",
    annotations: { openWorldHint: false },
    async preview(edit, ctx) {
      const before = await readText(await workspaceOf(host), edit.path);
      return fileDiff(edit.path, before, edited(before, edit).text, ctx);
    },
    async run(edit) {
      const { path } = edit;
      const workspace = await workspaceOf(host);
      return inTurn(await workspace.resolve(path), async () => {
        const { text, replacements } = edited(await readText(workspace, path), edit);
        await workspace.write(path, text);
        return { path, replacements };
      });
    },
  });
}

function edited(text: string, edit: z.output<typeof input>): { text: string; replacements: number } {
  // Models write LF whatever the file has.
  const isCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const fitted = (part: string): string => (isCrlf ? part.replace(/\r?\n/g, "\r\n") : part);
  const [old, fresh] = [fitted(edit.old_text), fitted(edit.new_text)];
  const parts = text.split(old);
  const replacements = parts.length - 1;
  if (replacements === 0) refuse(`\`old_text\` is not in ${edit.path}. Copy it from the file, white space included.`);
  if (!edit.replace_all && text.includes(old, text.indexOf(old) + 1))
    refuse(`\`old_text\` is in ${edit.path} more than once. Add the lines around it, or set \`replace_all\`.`);
  if (Buffer.byteLength(text) + replacements * (Buffer.byteLength(fresh) - Buffer.byteLength(old)) > maxFileBytes)
    refuse(`The edit would make ${edit.path} larger than ${maxFileBytes} bytes.`);
  return { text: parts.join(fresh), replacements };
}

function refuse(message: string): never {
  throw new ToolError("INVALID_INPUT", message);
}
