import { launch } from "../../../isolation/launcher/launch.ts";
import type { OutputTail } from "../../../isolation/launcher/output-tail.ts";
import type { ProcessGroup, Program } from "../../../isolation/launcher/process-group.ts";
import type { Upstream } from "../upstream.ts";

/** Starts a server's process. */
export function launchServer(_upstream: Upstream, program: Program, tail: OutputTail): Promise<ProcessGroup> {
  return launch(program, tail);
}
