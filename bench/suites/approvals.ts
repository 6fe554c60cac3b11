import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ApprovalService } from "../../src/features/approvals/service.ts";
import { createGateway, type Outcome } from "../../src/index.ts";
import { openProject } from "../../src/project.ts";
import { afterSuite, scratch, startToolkeep } from "../processes.ts";
import { atMost, median, type Suite } from "../report.ts";

const options = { name: "stamp", description: "", input: { type: "object" }, write: true, risk: "high" } as const;

const approvals: Suite = async ({ quick }) => {
  const waiting = 10_000;
  const folder = scratch({
    "toolkeep.yaml": JSON.stringify({ approvals: { max_open: waiting }, tools: ["stamp.ts"] }),
    "stamp.ts": `import { tool } from "toolkeep"; export default tool({ ...${JSON.stringify(options)}, run: () => Date.now() });`,
  });
  // This gateway only fills the queue. It is closed before the first approval, so the server is what runs each call.
  const asker = await createGateway({ config: join(folder, "toolkeep.yaml") });
  for (let n = 0; n < waiting; n++) await asker.call("stamp", { n });
  await asker.close();

  await startToolkeep(folder);
  const base = await openProject(join(folder, "toolkeep.yaml"), {});
  afterSuite(() => base.store.close());
  const service = new ApprovalService(base, "cli");
  const delays: number[] = [];
  for (const { id } of await service.list({ limit: quick ? 15 : 60 })) {
    await sleep((delays.length * 37) % 100);
    const decidedAt = Date.now();
    await service.approve(id);
    let outcome: Outcome | null = null;
    while (!outcome && Date.now() - decidedAt < 10_000)
      outcome = await sleep(20).then(async () => (await service.get(id)).outcome);
    if (!outcome?.ok) throw new Error(`${id} did not run: ${JSON.stringify(outcome)}`);
    delays.push(Number(outcome.value) - decidedAt);
  }
  return {
    title: "From an approval to its call",
    method: "From just before `approve` in one process to the handler's first line in another, on one SQLite file.",
    rows: [
      {
        "still waiting": waiting - delays.length,
        approvals: delays.length,
        "median ms": median(delays),
        "slowest ms": Math.max(...delays),
      },
    ],
    targets: [atMost("The slowest", Math.max(...delays), 250, " ms")],
  };
};

export default approvals;
