import { mkdir, readFile, writeFile } from "node:fs/promises";
import { tool } from "toolkeep";
import { z } from "zod";

const environment = z.enum(["staging", "production"]).default("staging");
const folder = new URL("../.toolkeep/banners/", import.meta.url);

export const getBanner = tool({
  name: "storefront.get_banner",
  description: "Read the banner at the top of the shop's site.",
  input: z.object({ environment }),
  async run({ environment }) {
    const text = await readFile(new URL(`${environment}.txt`, folder), "utf8").catch((error) => {
      if (error.code === "ENOENT") return "";
      throw error;
    });
    return { environment, text };
  },
});

export const setBanner = tool({
  name: "storefront.set_banner",
  description: "Replace the banner at the top of the shop's site. An empty text removes it.",
  input: z.object({ environment, text: z.string().max(200) }),
  write: true,
  async run({ environment, text }) {
    await mkdir(folder, { recursive: true });
    await writeFile(new URL(`${environment}.txt`, folder), text);
    return { environment, text };
  },
});
