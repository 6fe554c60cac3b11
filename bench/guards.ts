/** None holds for an echo of its `argument`, so all ten are evaluated and the call runs. */
function conditionsOn(argument: string): string[] {
  return [
    `${argument} == "stop"`,
    `size(${argument}) > 1000`,
    `${argument}.startsWith("DROP")`,
    `has(${argument}) && ${argument} == "prod" && !("ops" in caller.roles)`,
    'tool.risk == "high" && !("ops" in caller.roles)',
    `${argument} in ["a", "b", "c"]`,
    `caller.tier == "read" && ${argument} != "ping"`,
    `${argument}.contains("password")`,
    'now < timestamp("2000-01-01T00:00:00Z")',
    `caller.kind == "anonymous" || ${argument}.endsWith(".exe")`,
  ];
}

/** Ten rules that match these tools. */
export function tenRules(tools: string[], argument: string = "text"): object[] {
  return conditionsOn(`args.${argument}`).map((when, index) => ({
    name: `${tools[0].replace(/\W/g, "")}-${index}`,
    tools,
    when,
    effect: index % 2 ? "approve" : "deny",
  }));
}

export const roles = {
  staff: { members: ["*@example.com"], tier: "read_write", tools: ["echo_*", "write", "trusted.*", "untrusted.*"] },
  ops: { can: ["approve"] },
};
