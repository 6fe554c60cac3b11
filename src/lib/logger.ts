import { pino } from "pino";
import { escapeInvisibleLines } from "./invisible.ts";
import type { Log } from "./log.ts";
import type { Secrets } from "./secrets.ts";

/** Where log lines go, each with its newline. */
export type LogSink = (line: string) => void;

const toStderr: LogSink = (line) => void process.stderr.write(line);

/** A log that scrubs secrets and terminal escapes. Never stdout, which may be an MCP stream. */
export function createLog(
  { level, format }: { level: string; format?: "json" | "text" },
  secrets: Secrets,
  sink: LogSink = toStderr,
): Log {
  const isText = format ? format === "text" : sink === toStderr && process.stderr.isTTY;
  const write = (json: string): void => {
    // A pasted value may be any text, so it is cut from the line's strings, where it cannot break the JSON.
    const line = secrets.pasted?.areIn(json) ? `${secrets.pasted.scrubJson(json).trimEnd()}\n` : json;
    sink(isText ? escapeInvisibleLines(secrets.scrub(asText(line))) : secrets.scrub(line));
  };
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write },
  );
}

function asText(line: string): string {
  const { level, time: _, msg = "", err, ...fields } = JSON.parse(line);
  const extras = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
  const cause = err === undefined ? "" : `\n${err?.stack ?? JSON.stringify(err)}`;
  return `${level}: ${msg}${extras.join("")}${cause}\n`;
}
