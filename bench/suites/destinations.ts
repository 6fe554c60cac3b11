import { cpuPerRequest, type Load } from "../load.ts";
import { echoCall, startEchoGateway } from "../peers.ts";
import { atMost, type Suite } from "../report.ts";

const linked = Array.from(
  { length: 10 },
  (_, n) => `See https://docs.example.com/page/${n} or ask user${n}@example.com.`,
).join(" ");

const destinations: Suite = async ({ quick }) => {
  // With a read that follows links, results and writes are both remembered.
  const settings = { builtins: ["web_read"] };
  const servers = {
    on: await startEchoGateway(1, settings),
    off: await startEchoGateway(1, { ...settings, policy: { destinations: { unknown: "allow" } } }),
  };
  const calls = {
    "a read": echoCall(),
    "a read of 10 links and 10 addresses": {
      ...echoCall(),
      params: { name: "echo_0", arguments: { text: linked } },
      expect: "user9",
    },
    "a write": echoCall("write"),
  };
  const loads = Object.entries(calls).flatMap(([name, call]) =>
    Object.entries(servers).map(([state, server]): [string, Load] => [`${name} ${state}`, { server, ...call }]),
  );
  // Results are read for addresses 2 s after the first, which must fall within the same turn.
  const cost = await cpuPerRequest(Object.fromEntries(loads), quick, 2);
  const rows = Object.keys(calls).map((call) => {
    const [on = 0, off = 0] = [cost[`${call} on`], cost[`${call} off`]];
    return { call, "µs, off": off, "µs, on": on, "% more": 100 * (on / off - 1) };
  });
  return {
    title: "Destinations",
    method:
      "Server CPU for one call of an echo tool that has no destinations, at 16 connections: the mean over alternating " +
      "turns. The default is set against `policy.destinations.unknown: allow`, which remembers and checks nothing. " +
      "Each write repeats the last, and a repeat is not read again for its words.",
    rows,
    targets: rows.map((row) => atMost(`The added cost of ${row.call}`, row["% more"], 5, "%")),
  };
};

export default destinations;
