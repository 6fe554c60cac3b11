import { installAlone } from "../../test/support/package.ts";
import { driver } from "../load.ts";
import { afterSuite, memoryMegabytes, scratch, startToolkeep } from "../processes.ts";
import { atMost, median, type Suite } from "../report.ts";

const startUp: Suite = async ({ quick }) => {
  const runs: { ms: number; mb: number }[] = [];
  for (let run = 0; run < (quick ? 3 : 7); run++) {
    const server = await startToolkeep(scratch({ "toolkeep.yaml": "builtins: all" }));
    const began = performance.now();
    await (await driver({ server, method: "tools/list", expect: "current_time", connections: 1 }))({ calls: 1 });
    runs.push({ ms: server.startMs + performance.now() - began, mb: memoryMegabytes(server.pid).peak });
    await server.stop();
  }
  const [ms, mb] = [median(runs.map((run) => run.ms)), median(runs.map((run) => run.mb))];
  const install = await installAlone();
  afterSuite(install.remove);
  return {
    title: "Start-up",
    method:
      "From spawning `toolkeep serve` with all 54 built-ins to its first `tools/list`: the median of several starts, each in a new project. The install is `du -sm node_modules` in an empty project, with the tarball alone.",
    rows: [{ ms, "peak resident MB": mb, "install, MB": install.megabytes }],
    targets: [
      atMost("Time", ms, 500, " ms"),
      atMost("Memory", mb, 100, " MB"),
      atMost("Install", install.megabytes, 110, " MB"),
    ],
  };
};

export default startUp;
