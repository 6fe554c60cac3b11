import { parentPort, workerData } from "node:worker_threads";
import { convertSchema } from "./convert.ts";

// Parses and converts one schema. What it throws reaches the main thread as the worker's error.

parentPort?.postMessage(convertSchema(workerData));
