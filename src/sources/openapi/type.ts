import type { SourceType } from "../type.ts";

/** REST APIs, from their OpenAPI documents. */
export const openapiType: SourceType = {
  kind: "api",
  section: "apis",
  sources: ({ apis, limits }) =>
    apis.map((api) => {
      const { name, spec } = api;
      const isRemote = /^https?:/i.test(spec);
      return {
        name,
        settings: [api, limits],
        isRemote,
        files: isRemote ? [] : [spec],
        create: async (host) => (await import("./source.ts")).apiSource(api, { ...host, limits }),
      };
    }),
  systems: ({ apis }) =>
    apis.map(({ name, spec, baseUrl, basePath, serverVariables, headers, query, basic, oauth, perUser }) => ({
      name,
      target: [baseUrl ?? spec, basePath, serverVariables],
      credentials: [headers, query, basic, oauth, ...(perUser ? [perUser] : [])],
    })),
};
