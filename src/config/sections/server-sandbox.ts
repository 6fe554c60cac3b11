import { z } from "zod";
import { path } from "../fields.ts";
import { hostEntries } from "./egress.ts";

const lists = z.strictObject({
  read: z.array(path()).default([]).describe("The files and folders that it may read."),
  write: z.array(path()).default([]).describe("Those that it may also change. A missing one is made as a folder."),
  network: hostEntries
    .refine(
      (list) => !list.some((entry) => entry.startsWith("unix:")),
      "cannot hold a socket; list its path under read",
    )
    .describe("The hosts, `host:port` or CIDR ranges that it may reach."),
});

export type SandboxLists = z.output<typeof lists>;

export const serverSandbox = z
  .union([lists, z.literal(false)], { error: "must be a map of read, write and network, or false" })
  .optional()
  .describe(
    "Confines the program to these lists. Default: all but the gateway's own files. `false` starts it with no sandbox.",
  );
