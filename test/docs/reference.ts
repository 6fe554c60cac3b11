import { program } from "../../src/cli/program.ts";
import { signatureOf } from "../../src/features/catalogue/signature.ts";
import { fileSchema } from "./config-schema.ts";

const generated = "<!-- Made from the code by `npm run docs`. -->";
const cell = (text = "") => text.replaceAll("|", "\\|").replaceAll("\n", " ");
const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");

export function configReference() {
  const sections = Object.entries(fileSchema().properties);
  const isSection = ([, node]) => rowsOf("", node).length > 0;
  const head = ["Key", "Takes", "Default", "Meaning"];
  return `${generated}

# Config reference

\`toolkeep.yaml\`. Every section is optional, and an unknown key is refused with its line.

- Paths are relative to the file.
- \`\${VAR}\`, \`\${env:VAR}\` and \`\${VAR:-default}\` are expanded after parsing, from the environment and then a \`.env\` beside the file. \`$\${\` gives a plain \`\${\`. Inside \`[ ]\` or \`{ }\`, put quotes around them. \`.env\` is also seen by [tool modules](tools.md#environment-variables), and by no server or other child process.
- \`.env\` is read by [dotenv](https://www.npmjs.com/package/dotenv). A line is \`NAME=value\`, a quoted value may span lines, and variables in it are not expanded. Outside quotes any \`#\` begins a comment, and inside double quotes \`\\n\` and \`\\r\` are line breaks. So put passwords and Windows paths in single quotes: \`KEY='p#ss'\`, \`DIR='C:\\new\\tools'\`.
- The config and \`.env\` are UTF-8, or UTF-16 with a byte-order mark. A file with any other byte is refused, with its line. Edits keep the encoding.
- An unset variable turns off the API, server, database or service that needs it, and the rest serves. Anywhere else it is an error.
- One entry needs no list, numbers may be quoted, and choices may be in any case.
- [\`toolkeep.schema.json\`](../toolkeep.schema.json) lets an editor complete the file, and \`toolkeep init\` links it.
- \`createGateway\` takes the same keys in camelCase, with \`Seconds\` for \`_s\`.

${table(
  head,
  sections.filter((entry) => !isSection(entry)).map(([key, node]) => rowOf(key, node)),
)}

${sections
  .filter(isSection)
  .map(([key, node]) => `## \`${key}\`\n\n${node.description}\n\n${table(head, rowsOf("", node))}`)
  .join("\n\n")}
`;
}

function rowsOf(prefix, node) {
  const inner = node.anyOf?.find((branch) => branch.properties) ?? node.items;
  if (inner) return rowsOf(prefix, inner);
  if (!node.properties)
    return node.additionalProperties?.properties ? rowsOf(`${prefix}<name>.`, node.additionalProperties) : [];
  return Object.entries(node.properties).flatMap(([key, child]) => [
    rowOf(prefix + key, child, node.required?.includes(key)),
    ...rowsOf(`${prefix}${key}.`, child),
  ]);
}

function rowOf(key, node, isRequired) {
  const isEmpty = node.default === undefined || ["[]", "{}"].includes(JSON.stringify(node.default));
  return [`\`${key}\``, kindOf(node), isRequired ? "required" : isEmpty ? "" : `\`${node.default}\``, node.description];
}

function kindOf(node) {
  if (node.anyOf) return node.anyOf.map(kindOf).join(" or ");
  const choices = node.enum ?? (node.const === undefined ? undefined : [node.const]);
  if (choices?.length < 10) return choices.map((choice) => `\`${choice}\``).join(", ");
  return { array: "list", object: "map", integer: "number", string: "text" }[node.type] ?? node.type;
}

export function cliReference() {
  const leaves = (command, path) =>
    command.commands.length > 0
      ? command.commands.flatMap((child) => leaves(child, [...path, child.name()]))
      : [[path, command]];
  const sections = leaves(program(), []).map(([path, command]) => {
    const help = command.createHelp();
    const terms = command.registeredArguments.map((argument) =>
      argument.required ? `<${argument.name()}>` : `[${argument.name()}]`,
    );
    const items = [
      ...command.registeredArguments.map((argument) => [argument.name(), help.argumentDescription(argument)]),
      ...command.options
        .filter(({ hidden }) => !hidden)
        .map((option) => [option.flags, help.optionDescription(option)]),
    ].filter(([, description]) => description);
    const summary = command.description().replace(/^./, (letter) => letter.toUpperCase());
    return [
      `## \`${[...path, ...terms].join(" ")}\``,
      `${summary}.`,
      items.map(([term, description]) => `- \`${term}\`: ${description}`).join("\n"),
    ]
      .filter(Boolean)
      .join("\n\n");
  });
  return `${generated}

# CLI reference

Every command takes \`--config PATH\` (default \`./toolkeep.yaml\`). With \`--json\`, a list is an array of objects with snake_case keys. The exit status is 0 for success, 1 for failure and 2 for wrong usage.

${sections.join("\n\n")}
`;
}

export function builtinReference(tools) {
  const groups = [...new Set(tools.map(({ group }) => group))].map((group) => {
    const rows = tools
      .filter((tool) => tool.group === group)
      .map((tool) => [
        `\`${tool.name}\``,
        `\`${signatureOf(tool, { room: 1000 }).replace(/ needs approval$/, "")}\``,
        tool.tier,
        tool.risk,
        tool.description,
      ]);
    return `## ${group}\n\n${table(["Tool", "Arguments", "Tier", "Risk", "What the model reads"], rows)}`;
  });
  return `${generated}

# Built-in tools

Turn them on by group or name, as in \`builtins: [core, sql_query]\`, or with \`builtins: all\`. None is on by default, and a tool that lacks a setting names it when called. An argument that a tool does not take is \`INVALID_INPUT\`, which lists those that it does. Settings and limits: [core](core.md), [data](data.md), [web and research](web.md), [support](support.md), [code](code.md).

${groups.join("\n\n")}
`;
}
