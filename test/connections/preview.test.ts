import { expect, test } from "vitest";
import { anyTool } from "../support/tools.ts";
import { startCompany } from "./company.ts";
import { startTracker } from "./tracker.ts";

test("a preview reads with its requester's own account, and never shows that account's credential", async () => {
  const tracker = await startTracker();
  const gated = anyTool("gated", {
    write: true,
    risk: "high",
    accounts: ["tracker"],
    async preview(_, ctx) {
      const { value } = await ctx.call("tracker.whoami");
      return `${value.user} with ${(await ctx.credential("tracker")).token}`;
    },
  });
  const { gateway, person } = await startCompany({ apis: [tracker.withFields()], tools: [gated] });
  for (const name of ["ann", "bob"]) {
    const requester = await person(name);
    await requester.paste(tracker.keyOf(name));
    await requester.call("gated");
  }
  const previews = (await gateway.approvals.list()).map(({ preview }) => preview.value);
  expect(previews).toEqual(["ann with [redacted]", "bob with [redacted]"]);
});
