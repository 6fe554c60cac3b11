import { z } from "zod";
import { parseEntry } from "../../lib/host-patterns.ts";

export const hostEntries = z
  .array(
    z
      .string()
      .refine((text) => parseEntry(text) !== undefined, {
        error: ({ input }) =>
          `${JSON.stringify(input)} is not a host (api.example.com, *.example.com), a host:port (127.0.0.1:8080, [::1]:8080), a CIDR range (10.0.0.0/8) or a socket (unix:/run/app.sock)`,
      })
      .refine((text) => !/^https?:\/\/[^/]+\/./i.test(text), {
        error: "has a path, but an entry covers a whole host and port: leave the path out",
      }),
  )
  .default([]);

export const egressSections = {
  egress: z
    .strictObject({
      default: z
        .enum(["allow", "deny"])
        .default("allow")
        .describe("Whether tools may reach a public host that `allow` does not list."),
      allow: hostEntries.describe("Hosts, `host:port` or CIDR ranges that tools may reach, public or not."),
      deny: hostEntries.describe("Hosts, `host:port` or CIDR ranges that no tool may reach. It wins over `allow`."),
    })
    .prefault({})
    .describe("Where tools may connect."),
};
