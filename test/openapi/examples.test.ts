import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { apiEntry } from "../../src/config/sections/apis.ts";
import { ApiCredentials } from "../../src/credentials/api.ts";
import { Secrets } from "../../src/lib/secrets.ts";
import { compileSchema } from "../../src/model/schema/schema.ts";
import { convertDocument } from "../../src/sources/openapi/conversion.ts";
import { References } from "../../src/sources/openapi/document/references.ts";
import { conversionSettings, toolsOf } from "../../src/sources/openapi/load.ts";
import { discovered } from "../support/discovered.ts";
import { startGateway } from "../support/gateway.ts";
import { recorder } from "./api.ts";

// These documents are only loaded. No operation of theirs is called.
const cwd = dirname(createRequire(import.meta.url).resolve("@readme/oas-examples/package.json"));
const files = globSync("[23].*/{json,yaml}/**/*.{json,yaml}", { cwd, absolute: true }).sort();
const read = (file: string) => JSON.parse(readFileSync(file, "utf8"));

test("every document of @readme/oas-examples loads whole, with schemas that clients accept", async () => {
  const { url: baseUrl } = await recorder();
  const gateway = await startGateway({ apis: files.map((spec, index) => ({ name: `api${index}`, spec, baseUrl })) });
  expect(files.length).toBeGreaterThan(100);
  expect(gateway.logs.filter((line) => !/has no operations|store is in memory/.test(line))).toEqual([]);

  const tools = Object.values(discovered(gateway));
  for (const [index, file] of files.entries()) {
    if (!file.endsWith(".json")) continue;
    const { paths = {} } = read(file);
    const items = Object.values(paths).map((item) =>
      item.$ref ? paths[decodeURIComponent(item.$ref).slice(8).replaceAll("~1", "/")] : item,
    );
    const methods = items.flatMap(Object.keys).filter((key) => /^(get|put|post|delete|options|head|patch)$/.test(key));
    expect(
      tools.filter(({ origin }) => origin.name === `api${index}`),
      file,
    ).toHaveLength(methods.length);
  }
  const ajv = new Ajv2020();
  const isPortable = ({ input: { advertised } }) =>
    ajv.validateSchema(advertised) && Object.keys(advertised.properties).every((name) => /^[\w.-]{1,64}$/.test(name));
  expect(tools.filter((tool) => !isPortable(tool)).map(({ name }) => name)).toEqual([]);
});

test("no damage to a document crashes the loader, or gives a tool that cannot be listed or checked", async () => {
  const sources = files.filter((file) =>
    /(petstore|file-uploads|circular-request-bodies|discriminators|server-variables)\.json$/.test(file),
  );
  const settings = apiEntry.parse({ name: "api", spec: "spec", baseUrl: "http://127.0.0.1", serverVariables: {} });
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom(
      null,
      true,
      -1,
      "",
      "{",
      "__proto__",
      "constructor",
      [],
      [null],
      {},
      { toString: 1 },
      { $ref: "#" },
      { $ref: "#/%" },
      { $ref: "#/paths" },
      { allOf: [{ $ref: "#" }] },
    ),
  );
  const places = (node) =>
    Object.entries(node).flatMap(([key, child]) =>
      key === "responses" ? [] : [[node, key], ...(child && typeof child === "object" ? places(child) : [])],
    );
  const survives = fc.asyncProperty(
    fc.constantFrom(...sources),
    fc.array(fc.tuple(fc.nat(), junk), { minLength: 10, maxLength: 60 }),
    fc.nat(),
    async (file, damages, pick) => {
      const root = read(file);
      const all = places(root);
      for (const [at, value] of damages) Reflect.set(...all[at % all.length], structuredClone(value));
      const references = new References();
      references.add("file:///spec", root, 0);
      let converted;
      try {
        const credentials = new ApiCredentials(settings, undefined, new Secrets());
        const document = { url: "file:///spec", root, references };
        converted = await toolsOf(
          convertDocument(conversionSettings(credentials), document),
          document.url,
          credentials,
        );
      } catch (error) {
        expect(error.message).toContain("Set it under server_variables");
        return;
      }
      const reasons = /: (it is not an object|the reference .*|its required parameter .*)$/s;
      for (const sentence of converted.skipped) expect(sentence).toMatch(reasons);
      const inputs = converted.tools.map(({ input }) => compileSchema(input, "input"));
      for (const { advertised } of inputs) expect(advertised.type).toBe("object");
      expect((await inputs[pick % inputs.length]?.check({ id: 1, body: {} })) ?? { ok: true }).toHaveProperty("ok");
    },
  );
  await fc.assert(survives, { seed: 20261225, numRuns: Number(process.env.RUNS ?? 150), endOnFailure: true });
});
