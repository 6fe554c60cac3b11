import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { cpuPerRequest, driver } from "../load.ts";
import { echoCall, echoProject, startEchoGateway } from "../peers.ts";
import { cli, memoryMegabytes, startToolkeep } from "../processes.ts";
import { atMost, type Suite } from "../report.ts";

const roles = { ops: { can: ["approve"] } };

/** None holds for the echo call, so all ten are evaluated and the call runs. */
const conditions = [
  'args.text == "stop"',
  "size(args.text) > 1000",
  'args.text.startsWith("DROP")',
  'has(args.text) && args.text == "prod" && !("ops" in caller.roles)',
  '!tool.write && "ops" in caller.roles',
  'args.text in ["a", "b", "c"]',
  'caller.tier == "read" && args.text != "ping"',
  'args.text.contains("password")',
  'now < timestamp("2000-01-01T00:00:00Z")',
  'caller.kind == "anonymous" || args.text.endsWith(".exe")',
];

/** Ten rules for each of ten tools. */
const rules = Array.from({ length: 100 }, (_, index) => ({
  name: `rule-${index}`,
  tools: [`echo_${Math.floor(index / 10)}`],
  when: conditions[index % 10],
  effect: index % 2 ? "approve" : "deny",
}));

/** Replays a folder's trail under a policy that changes every call. */
async function replay(folder: string): Promise<{ calls: number; seconds: number; peakMegabytes: number }> {
  const began = performance.now();
  const command = [cli, "policy", "replay", "--json", "--config", "next.yaml"];
  const child = execa(process.execPath, ["--max-old-space-size=64", ...command], { cwd: folder });
  let peakMegabytes = 0;
  const sampling = setInterval(() => {
    try {
      peakMegabytes = memoryMegabytes(Number(child.pid)).peak || peakMegabytes;
    } catch {
      // It has just ended.
    }
  }, 20);
  const { stdout } = await child.finally(() => clearInterval(sampling));
  const seconds = (performance.now() - began) / 1000;
  const { calls, changed } = JSON.parse(stdout);
  if (changed.length !== calls) throw new Error(`Of ${calls} calls, ${changed.length} changed, and all should have.`);
  return { calls, seconds, peakMegabytes };
}

const policy: Suite = async ({ quick }) => {
  const call = echoCall();
  const cost = await cpuPerRequest(
    {
      plain: { server: await startEchoGateway(10, { roles }), ...call },
      ruled: { server: await startEchoGateway(10, { roles, policy: { rules } }), ...call },
    },
    quick,
  );

  const folder = echoProject(10, { roles });
  const hello = { name: "hello", tools: ["echo_0"], when: 'args.text.startsWith("hello")', effect: "approve" };
  const next = { tools: ["echo.ts"], roles, policy: { rules: [...rules, hello] } };
  writeFileSync(join(folder, "next.yaml"), JSON.stringify(next));
  const send = await driver({ server: await startToolkeep(folder), ...call });
  const replays = [];
  let made = 0;
  for (const wanted of quick ? [10_000, 30_000] : [100_000, 300_000]) {
    made += await send({ calls: wanted - made });
    await sleep(1000);
    replays.push(await replay(folder));
  }
  const [small, large] = replays as [(typeof replays)[number], (typeof replays)[number]];
  return {
    title: "Rules and replay",
    method:
      "Server CPU for one call of an echo tool, with no rules and with 100, of which ten match the tool and none holds. Then the whole of `policy replay --json`, start-up included, over a trail of real calls, under 101 rules that change every call. Its heap is capped at 64 MB, so that the peak shows what it keeps and not when garbage is collected.",
    rows: [
      { measure: "A call with no rules, µs", value: cost.plain },
      { measure: "A call under 100 rules, µs", value: cost.ruled },
      ...replays.flatMap(({ calls, seconds, peakMegabytes }) => [
        { measure: `Replay of ${calls} calls, s`, value: seconds },
        { measure: `Replay of ${calls} calls, peak MB`, value: peakMegabytes },
      ]),
    ],
    targets: [
      atMost("A call under 100 rules, over one with none", cost.ruled / cost.plain, 1.15),
      atMost("Replay, seconds for 100,000 calls", (small.seconds * 100_000) / small.calls, 10),
      atMost("Replay's peak memory for three times the calls", large.peakMegabytes / small.peakMegabytes, 1.2),
    ],
  };
};

export default policy;
