import { z } from "zod";
import { decodeText } from "../../../lib/text.ts";
import { tool } from "../../../model/definition.ts";
import { ToolError } from "../../../model/errors.ts";
import type { CallContext } from "../../../pipeline/call.ts";
import { skillsWithin } from "../../../policy/skills.ts";
import { SkillLibrary } from "../../skills/library.ts";
import { type Builtin, type BuiltinHost, missingSetting } from "../host.ts";

const skillRead: Builtin = (host) =>
  tool({
    name: "skill_read",
    description:
      "Read one of the team's playbooks before you start a task that it covers. With no name, lists them. With `file`, gives a file that the playbook refers to.",
    input: z.strictObject({ name: z.string().max(64).optional(), file: z.string().min(1).optional() }),
    async run({ name, file }, ctx: CallContext) {
      if (host.settings().skills === undefined) throw missingSetting(host, "skills", "a folder of skills");
      const library = host.shared(skillLibrary);
      const isInReach = skillsWithin(ctx.running.view, ctx.caller, host.settings());
      if (name === undefined) {
        if (file !== undefined) throw new ToolError("INVALID_INPUT", "Give the `name` of the skill that holds `file`.");
        const skills = (await library.scan()).skills.filter(({ name }) => isInReach(name));
        return { skills: skills.map(({ name, description }) => ({ name, description })) };
      }
      const skill = await library.find(name, isInReach);
      if (file !== undefined) return textOf(await skill.readFile(file), file);
      const others = (await skill.files()).filter((path) => path !== "SKILL.md");
      if (others.length > 0) ctx.note(`Its other files, to read with \`file\`: ${others.join(", ")}`);
      return skill.instructions;
    },
  });

/** For `host.shared`. */
export function skillLibrary({ settings, privatePaths, log }: BuiltinHost): SkillLibrary {
  return new SkillLibrary({ folder: () => settings().skills, privatePaths, log });
}

function textOf(bytes: Buffer, file: string): string {
  const text = decodeText(bytes);
  if (text.includes("\0")) throw new ToolError("INVALID_INPUT", `${file} is not text.`);
  return text;
}

export default skillRead;
