import { Ajv2020 } from "ajv/dist/2020.js";
import { RE2JS } from "re2js";

const ajv = new Ajv2020({ strict: false });

/** What Anthropic, OpenAI or Gemini would refuse in a tool's input schema. */
export function providerRefusals(root) {
  const found = ajv.validateSchema(root) && root.type === "object" ? [] : ["not a valid schema of an object"];
  const checkPattern = (pattern) => {
    try {
      RE2JS.compile(pattern);
    } catch {
      found.push(`pattern ${pattern}`);
    }
    if (/\\[pP]\{|\\0/.test(pattern.replaceAll("\\\\", ""))) found.push(`pattern ${pattern}`);
  };
  const schemas = [root];
  for (const schema of schemas) {
    const { properties = {}, patternProperties = {}, required = [], pattern, items } = schema;
    for (const name of [...Object.keys(properties), ...required])
      if (!/^[a-zA-Z0-9_.-]{1,64}$/.test(name)) found.push(`name ${name}`);
    for (const one of [pattern ?? [], Object.keys(patternProperties)].flat()) checkPattern(one);
    if (schema.prefixItems || schema.$ref) found.push("a tuple or a reference");
    if ([schema.type].flat().includes("array") && items?.constructor !== Object) found.push("an array without items");
    const { additionalProperties, propertyNames, not, allOf, anyOf, oneOf } = schema;
    const children = [items, additionalProperties, propertyNames, not, allOf, anyOf, oneOf].flat();
    schemas.push(...[...children, ...Object.values(properties), ...Object.values(patternProperties)].filter(Boolean));
  }
  return found;
}
