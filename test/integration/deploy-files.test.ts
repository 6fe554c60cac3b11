import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { newAuthority } from "../support/certificates.ts";
import { cli, serveProject } from "../support/cli.ts";
import { folderWith } from "../support/gateway.ts";
import { answering, freePort } from "../support/ports.ts";
import { background, composeProject, filledIn, shipped, shippedPath } from "./deploy-support.ts";

const config = shipped("config/toolkeep.yaml");
const stopSeconds = parse(config).server.stop_delay_s + parse(config).server.drain_s;
const variables = [...config.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => name).sort();
const dockerfile = readFileSync(shippedPath("../Dockerfile"), "utf8");
const instruction = (name: string) => [...dockerfile.matchAll(new RegExp(`^ *${name} (.*)`, "gm"))].map(([, it]) => it);

test("docker-compose resolves two confined replicas with one key, of which only the proxy is reachable", async () => {
  const { services, networks } = await composeProject();
  const [one, two] = [services["toolkeep-1"], services["toolkeep-2"]];
  expect(Object.keys(one.environment).sort()).toEqual(variables);
  expect({ ...one, build: undefined }).toEqual(two);
  expect(one.volumes).toMatchObject([{ target: instruction("WORKDIR").at(-1), read_only: true }]);
  expect(Number.parseInt(one.stop_grace_period, 10)).toBeGreaterThan(stopSeconds);
  for (const [name, service] of Object.entries(services)) {
    expect(service).toMatchObject({ read_only: true, cap_drop: ["ALL"], security_opt: ["no-new-privileges:true"] });
    expect(service.user ?? instruction("USER")[0]).not.toMatch(/^(0|root)\b/);
    expect("ports" in service).toBe(name === "proxy");
  }
  expect([services.postgres.networks, networks.store.internal]).toEqual([{ store: null }, true]);

  const sandboxed = (await composeProject({}, "compose.sandbox.yaml")).services["toolkeep-2"];
  expect(sandboxed.security_opt).toEqual(expect.arrayContaining(["no-new-privileges:true", "seccomp=unconfined"]));
  await expect(composeProject({ TOOLKEEP_STORE_KEY: "" })).rejects.toThrow("TOOLKEEP_STORE_KEY");
});

test("systemd accepts the unit without a warning, and rates its exposure at most 3 of 10", async () => {
  const text = shipped("systemd/toolkeep.service").replace("/usr/local/bin/toolkeep", `${process.execPath} ${cli}`);
  const unit = join(folderWith({ "toolkeep.service": text }), "toolkeep.service");
  expect(await execa("systemd-analyze", ["verify", unit], { all: true })).toMatchObject({ all: "" });
  await execa("systemd-analyze", ["security", "--offline=true", "--threshold=30", unit]);
  expect(Number(/^TimeoutStopSec=(\d+)/m.exec(text)[1])).toBeGreaterThan(stopSeconds);
  const users = ["--dry-run", `--root=${folderWith({ "etc/passwd": "" })}`, shippedPath("systemd/toolkeep.sysusers")];
  expect((await execa("systemd-sysusers", users)).stderr).toMatch(/Creating user '?toolkeep/);
});

test("with the unit's variables the gateway passes the image's health check, and SIGTERM ends it cleanly", async () => {
  const folder = folderWith({ "toolkeep.yaml": config });
  const env = { ...filledIn("systemd/.env.example"), DATABASE_URL: "store.db", SSO_ISSUER: "http://127.0.0.1:1" };
  expect(Object.keys(env).sort()).toEqual(variables);
  const server = await serveProject(folder, { env });
  const [, ...check] = JSON.parse(instruction("CMD")[0].replace("http://127.0.0.1:7337", server.url));
  expect((await execa(process.execPath, check)).exitCode).toBe(0);
  server.kill("SIGHUP");
  // execa's own `kill` sends SIGKILL after five seconds.
  process.kill(server.pid, "SIGTERM");
  await expect.poll(async () => (await fetch(`${server.url}/readyz`)).status).toBe(503);
  expect((await fetch(`${server.url}/auth/methods`)).status).toBe(200);
  expect((await server.ended()).exitCode).toBe(0);
  expect((await execa(process.execPath, check, { reject: false })).exitCode).toBe(1);
});

/** A real API server, with no node. Gives a `kubectl` for it. */
async function startKubernetes() {
  const cwd = folderWith({ "tokens.csv": "secret,admin,1,system:masters" });
  const ca = await newAuthority(cwd);
  const { certFile, keyFile } = await ca.issue("127.0.0.1");
  const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const etcdArgs = [`--listen-client-urls=${etcd}`, `--advertise-client-urls=${etcd}`, `--listen-peer-urls=${peer}`];
  await answering(`${etcd}/health`, background("etcd", etcdArgs, { cwd }));
  const port = await freePort();
  const flags = `--etcd-servers=${etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port=${port}
    --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 --token-auth-file=tokens.csv
    --tls-cert-file=${certFile} --tls-private-key-file=${keyFile} --service-account-issuer=https://127.0.0.1
    --service-account-key-file=${certFile} --service-account-signing-key-file=${keyFile}`;
  const server = background("kube-apiserver", flags.split(/\s+/), { cwd });
  const access = [`--server=https://127.0.0.1:${port}`, `--certificate-authority=${ca.certFile}`, "--token=secret"];
  const options = { env: { HOME: cwd, KUBECONFIG: "" } };
  const kubectl = async (args: string[], input?: string) =>
    (await execa("kubectl", [...access, "--warnings-as-errors", ...args], { ...options, input })).stdout;
  const isReady = expect.poll(() => kubectl(["get", "--raw=/readyz"]), { timeout: 120_000, interval: 1000 });
  await Promise.race([isReady.toBe("ok"), server]);
  return kubectl;
}

test("a real API server takes the manifests, and admits their pod as restricted but the sandbox's not", async () => {
  const kubectl = await startKubernetes();
  async function apply(name: string) {
    await kubectl(["apply", "--validate=strict", "--kustomize", shippedPath(`kubernetes/${name}`)]);
    return JSON.parse(await kubectl(["get", "deployment/toolkeep", "-n", "toolkeep", "-o", "json"])).spec.template;
  }
  const admit = ({ spec }) =>
    kubectl(
      ["create", "--dry-run=server", "-n", "toolkeep", "-f", "-"],
      JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "replica" }, spec }),
    );

  const sandboxed = await apply("sandbox");
  expect(sandboxed.spec).toMatchObject({
    hostUsers: false,
    containers: [{ securityContext: { procMount: "Unmasked" } }],
  });
  await admit(sandboxed);
  const pod = await apply("base");
  await admit(pod);
  await expect(admit(sandboxed)).rejects.toThrow('violates PodSecurity "restricted');

  const { containers, volumes, securityContext, terminationGracePeriodSeconds } = pod.spec;
  const [{ ports, volumeMounts }] = containers;
  expect(terminationGracePeriodSeconds).toBeGreaterThan(stopSeconds);
  expect(`${securityContext.runAsUser}:${securityContext.runAsGroup}`).toBe(instruction("USER")[0]);
  expect(String(ports[0].containerPort)).toBe(JSON.parse(instruction("CMD")[1]).at(-1));
  expect(volumeMounts[0].mountPath).toBe(instruction("WORKDIR").at(-1));
  const get = async (name) => JSON.parse(await kubectl(["get", name, "-n", "toolkeep", "-o", "json"]));
  expect((await get(`configmap/${volumes[0].configMap.name}`)).data["toolkeep.yaml"]).toBe(config);
  expect((await get("service/toolkeep")).spec.selector).toEqual(pod.metadata.labels);
}, 240_000);
