import type { Config } from "../config/load.ts";
import { Accounts } from "../credentials/accounts/accounts.ts";
import { channelsOf } from "../features/approvals/notify/channels.ts";
import { Features, type Host } from "../features/feature.ts";
import { Authenticator } from "../identity/authenticator.ts";
import { Directory } from "../identity/directory.ts";
import { People } from "../identity/people.ts";
import { Tokens } from "../identity/tokens.ts";
import { Egress, useProxy } from "../isolation/egress/egress.ts";
import { Shutdown } from "../lib/shutdown.ts";
import { overridesOf, problemReporter, refuseProblems } from "../ops/overrides.ts";
import { catalogueWarnings, configWarnings } from "../ops/warnings.ts";
import { Pipeline } from "../pipeline/pipeline.ts";
import { ServiceContainer } from "../pipeline/services.ts";
import { installStages } from "../pipeline/stages.ts";
import { openProject, type Project } from "../project.ts";
import { Registry } from "../registry/registry.ts";
import { builtinHost } from "../sources/builtins/host.ts";
import type { LocalDocument } from "../sources/documents.ts";
import { SourceManager } from "../sources/manager.ts";
import { Registration } from "../sources/modules/registration.ts";
import { privatePaths } from "../sources/private-paths.ts";
import { features } from "./features.ts";
import { library } from "./library.ts";
import { type GatewayOptions, settingsIn } from "./options.ts";

/** A gateway that can list and call tools, but runs no background job and listens nowhere. */
export interface Core extends Host {
  /** Puts a changed config in force, without dropping calls in flight. Once `signal` has aborted, it changes nothing. */
  apply(config: Config, signal?: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** Wires the parts, and starts the features and the sources. `mayRegisterLater` is for the library, whose user can add tools. */
export async function openCore(options: GatewayOptions, mayRegisterLater: boolean = false): Promise<Core> {
  if (options.watch && !options.config) throw new TypeError("createGateway: watch needs a config file.");
  const host = wire(await openProject(options.config, settingsIn(options), options.onLog), options);
  const { registry, registration, pipeline, sources, shutdown, settings, log } = host;
  const reportProblems = problemReporter(registry, () => host.config, log);

  async function apply(config: Config, signal?: AbortSignal): Promise<void> {
    for (const secret of config.secrets) host.secrets.add(secret);
    await useProxy(config.proxy);
    const serveModules = await registration.prepareModules(config);
    const overrides = overridesOf(config);
    const wasUnmatched = new Set(
      options.watch ? registry.catalogue.overrideProblems.map(({ pattern }) => pattern) : [],
    );
    // Tools and their overrides change in one step: no call may come between them.
    serveModules(() => {
      signal?.throwIfAborted();
      if (config === host.config) return;
      const problems = registry.review(overrides, sources.changedBy(config));
      refuseProblems(config, problems, mayRegisterLater);
      // A guard that an edit has left without its tool is not waiting for one that code will register.
      const orphaned = options.watch ? problems.filter(({ pattern }) => !wasUnmatched.has(pattern)) : [];
      refuseProblems(config, orphaned, false);
    });
    host.config = config;
    const starting = sources.apply(config);
    registry.setOverrides(overrides);
    for (const warning of configWarnings(config)) log.warn(warning);
    await Promise.all([starting, ...host.features.all.map((feature) => feature.apply?.())]);
    void sources.started().then(() => {
      if (shutdown.hasBegun) return;
      reportProblems();
      for (const warning of catalogueWarnings(registry, host.store)) log.warn(warning);
    });
  }

  const close = (): Promise<void> => shutdown.run(() => pipeline.close(settings().server.drainSeconds), log);
  try {
    for (const feature of features) await host.features.start(feature, host);
    const stages = host.features.all.map((feature) => feature.stages ?? {});
    installStages(pipeline, host, stages, options.mapError);
    await registration.addGiven();
    await apply(host.config);
    refuseProblems(host.config, registry.catalogue.overrideProblems, mayRegisterLater);
    shutdown.beforeDrain(registry.subscribe(({ type }) => type === "changed" && reportProblems()));
    return Object.assign(host, { apply, close });
  } catch (error) {
    await close();
    throw error;
  }
}

/** Adds the parts to the project itself, so that all of them see its `config` change. */
function wire(project: Project, options: GatewayOptions): Host {
  const { settings, secrets, store, log } = project;
  const { storeUrl } = project.config;
  const shutdown = new Shutdown();
  const registry = new Registry(log);
  const services = new ServiceContainer();
  const tokens = new Tokens(project);
  const people = new People(store);
  const directory = new Directory(project);
  const egress = new Egress(() => ({ ...settings().egress, maxBytes: settings().limits.fetchBytes }));
  const accounts = new Accounts(project, egress);
  const pipeline = new Pipeline({ registry, settings, services, secrets, egress, accounts, log });
  const registration = new Registration(options, { registry, pipeline, services, secrets, log, library });
  for (const step of [
    store.close,
    () => egress.close(),
    () => accounts.close(),
    () => registration.close(),
    () => sources.close(),
  ])
    shutdown.afterDrain(step);
  const hasService = (name: string): boolean => registration.hasService(name);
  const documents = new Set<LocalDocument>();
  const paths = (): string[] => [
    ...privatePaths(project.config, storeUrl, registration.files),
    ...[...documents].flatMap(({ files }) => files),
  ];
  const sourceHost = Object.assign(project, {
    egress,
    accounts,
    documents,
    builtins: builtinHost(project, { egress, hasService, privatePaths: paths }, shutdown),
    noticeChannels: (): string[] => channelsOf(settings(), store).map(({ key }) => key),
  });
  const sources = new SourceManager(sourceHost, registry, () => pipeline.settled());
  const authenticator = new Authenticator({ settings, log, store, tokens, directory }, options.authenticate);
  const parts = { registry, pipeline, sources, registration, tokens, people, directory, authenticator, shutdown };
  return Object.assign(sourceHost, parts, { features: new Features() });
}
