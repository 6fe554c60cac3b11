import type { SourceType } from "../type.ts";

/** GraphQL APIs, by introspection or from a schema file. */
export const graphqlType: SourceType = {
  kind: "graphql",
  section: "graphql",
  sources: ({ graphql, limits }) =>
    graphql.map((api) => {
      const { name, url, schema = url } = api;
      const isRemote = /^https?:/i.test(schema);
      return {
        name,
        settings: [api, limits],
        isRemote,
        files: isRemote ? [] : [schema],
        create: async (host) => (await import("./source.ts")).graphqlSource(api, { ...host, limits }),
      };
    }),
  systems: ({ graphql }) =>
    graphql.map(({ name, url, headers, query, basic, oauth, perUser }) => ({
      name,
      target: [url],
      credentials: [headers, query, basic, oauth, perUser],
    })),
};
