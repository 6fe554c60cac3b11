import { networkInterfaces } from "node:os";

/** The clients call home for updates and telemetry, so none is started where it could get through. */
export function setup() {
  const addresses = Object.values(networkInterfaces()).flat();
  if (addresses.some(({ internal }) => !internal))
    throw new Error("These tests run only in a network namespace with nothing but loopback: use npm run test:clients.");
}
