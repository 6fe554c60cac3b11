import { createDecipheriv, hkdfSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { fingerprintOf } from "../../src/features/approvals/fingerprint.ts";
import { tool } from "../../src/index.ts";
import { resolveTool } from "../../src/registry/resolve.ts";
import { Cipher } from "../../src/store/cipher.ts";
import { placeOf } from "../../src/store/sealed.ts";
import { folderWith, startGateway } from "../support/gateway.ts";

// Stored data depends on every literal here. The two files hold one pending and three approved requests, as the
// release of format 1 wrote them: in its store, and in a `store backup` of that.

const key = "the key of the stores that are kept for tests";

function tools(ran = []) {
  const gated = { write: true, risk: "high", run: (args) => ran.push(args) && args };
  const input = z.object({ amount: z.int().positive(), note: z.string().optional() });
  return [
    tool({ ...gated, name: "refund", description: "Refunds an order.", input }),
    tool({
      ...gated,
      name: "close",
      description: "Closes an account.",
      uses: ["refund"],
      input: { type: "object", properties: { id: { type: "string" } } },
    }),
  ];
}

async function serveKept(name) {
  vi.useFakeTimers({ toFake: ["Date"], now: 1_798_596_300_000, shouldAdvanceTime: true });
  const folder = folderWith({ "kept.db": readFileSync(new URL(`formats/${name}.db`, import.meta.url)) });
  const ran = [];
  return { ran, gateway: await startGateway({ store: { url: join(folder, "kept.db"), key }, tools: tools(ran) }) };
}

afterEach(() => vi.useRealTimers());

test("fingerprints are those that were released", () => {
  const fingerprint = (definition, kind) =>
    fingerprintOf(resolveTool(definition, { kind, name: "any" }, {}), "toolkeep");
  const [refund, close] = tools();
  expect(fingerprint(refund, "code")).toBe("266a2cd2f8aaf7e9ce12b949ee77582527367d994fe4fbe818733cd683a8e6d7");
  expect(fingerprint(close, "code")).toBe("586df26b270fc238c94c5636f343d08f78d0bd4c533f8c0cdc6a79c2935d2638");
  const traits = { target: "https://api.example.com", route: { method: "delete", path: "/orders/{id}" } };
  expect(fingerprint({ ...close, traits }, "api")).toBe(
    "d04603c90ab270cced225f849558742b3e96353b9681418024791f1ee7fe713a",
  );
});

test("the cipher's keys, layout and associated data are those that were released", () => {
  const cipher = new Cipher(key);
  expect(cipher.digest("key check")).toBe("8ff32929029cd542632cf39158d53c56e7529dd6c4d72ada61e598b0bc71118d");
  expect([placeOf("ap_1", "request"), placeOf("ap_1", "outcome"), placeOf("run_1", "step 0")]).toEqual([
    "the request of ap_1",
    "the outcome of ap_1",
    "the step 0 of run_1",
  ]);
  const sealed = Buffer.from(cipher.seal("text", placeOf("ap_1", "decision")), "base64");
  const derived = Buffer.from(hkdfSync("sha256", key, "toolkeep", "seal", 32));
  const decipher = createDecipheriv("aes-256-gcm", derived, sealed.subarray(0, 12));
  decipher.setAAD(Buffer.from("the decision of ap_1")).setAuthTag(sealed.subarray(12, 28));
  expect(`${decipher.update(sealed.subarray(28))}${decipher.final()}`).toBe("text");
});

test("a store of format 1 runs its approved requests, and its pending one is joined and runs after a yes", async () => {
  const { gateway, ran } = await serveKept("1-open-requests");
  await expect.poll(() => ran).toEqual([{ amount: 2 }, { amount: 30 }, { id: "a" }]);
  const { approvalId } = (await gateway.call("refund", { amount: 1 })).error;
  expect(await gateway.approvals.get(approvalId)).toMatchObject({ id: "ap_c3aa273612968161", warning: null });
  await gateway.approvals.approve(approvalId);
  expect((await gateway.call("approval_status", { approval_id: approvalId, wait_s: 10 })).value).toEqual({ amount: 1 });
});

test("a module's requests of format 1 run, although it now sees a .env that names its systems", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: 1_798_596_300_000, shouldAdvanceTime: true });
  const folder = folderWith({
    "kept.db": readFileSync(new URL("formats/1-open-requests.db", import.meta.url)),
    "toolkeep.yaml": JSON.stringify({ store: { url: "./kept.db", key }, tools: ["./refund.ts"] }),
    ".env": "DATABASE_URL=shop.db\nSHOP_REGION=north",
    "refund.ts": `import { tool } from "toolkeep"; import { z } from "zod";
      const input = z.object({ amount: z.int().positive(), note: z.string().optional() });
      export default tool({ name: "refund", description: "Refunds an order.", input, write: true, risk: "high",
        run: () => process.env.SHOP_REGION });`,
  });
  const gateway = await startGateway({ config: join(folder, "toolkeep.yaml") });
  const id = "ap_c3aa273612968161";
  await gateway.approvals.approve(id);
  expect((await gateway.call("approval_status", { approval_id: id, wait_s: 10 })).value).toBe("north");
});

test("a backup of format 1 sends its approved requests back to a human", async () => {
  const { gateway, ran } = await serveKept("1-backup");
  const warned = { status: "pending", warning: expect.stringContaining("may have run") };
  expect([await gateway.approvals.list(), ran]).toMatchObject([Array(4).fill(warned), []]);
});
