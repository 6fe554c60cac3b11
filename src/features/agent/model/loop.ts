import type { ModelMessage } from "ai";
import { orderedId } from "../../../lib/ids.ts";
import { isToolError, type ToolError } from "../../../model/errors.ts";
import { failure, type Outcome, success } from "../../../model/outcome.ts";
import { skillsWithin } from "../../../policy/skills.ts";
import { storable } from "../../../store/database.ts";
import { callerFacts } from "../../audit/caller-facts.ts";
import { type ActiveRun, atCap, storeIsDown } from "../active-run.ts";
import { advance, requestOf } from "../calls.ts";
import { offerOf } from "../offer.ts";
import { type Reply, repliesIn, unansweredIn } from "../steps.ts";
import { messagesOf, systemPrompt } from "./messages.ts";
import { type Provider, providerOf } from "./provider.ts";
import { type Question, replyTo, type TokenUse } from "./reply.ts";
import { withRetries } from "./retries.ts";

/** Runs the model and its calls from the last stored step. Returns `undefined` when a call needs approval. */
export async function askModel(active: ActiveRun): Promise<Outcome<string> | undefined> {
  const { agent, steps, signal } = active;
  const provider = await providerOf(agent);
  const history = await historyOf(active, provider).catch(storeIsDown);
  for (;;) {
    const last = steps.at(-1);
    if (last?.type === "reply" && last.calls.length === 0) return answerIn(last);
    signal.throwIfAborted();
    // Checked before a reply's calls, since the model would never read their results.
    if (last?.type === "reply" || last?.type === "result") checkCaps(active);
    const [next] = unansweredIn(steps);
    if (!next) await think(active, provider, history);
    else if (!(await advance(active, next))) return undefined;
  }
}

function checkCaps({ agent: { maxSteps, maxTokens }, steps }: ActiveRun): void {
  const replies = repliesIn(steps);
  if (replies.length >= maxSteps) throw atCap(`${maxSteps} steps`, "max_steps");
  if (replies.reduce((sum, { tokens }) => sum + tokens, 0) >= maxTokens)
    throw atCap(`${maxTokens} tokens`, "max_tokens");
}

function answerIn({ text, isCut }: Reply): Outcome<string> {
  const cut = "The model reached its limit on output (agent.max_output_tokens).";
  if (text.trim()) return success(text, isCut ? [`The answer is cut short. ${cut}`] : []);
  return failure("UPSTREAM_ERROR", isCut ? cut : "The model ended without an answer.");
}

/** A prompt that the model never replied to is left out: it may be the one that did not fit. */
async function historyOf({ run, parts: { runs } }: ActiveRun, { seesImages }: Provider): Promise<ModelMessage[]> {
  const messages: ModelMessage[] = [];
  for (const { id, request } of await runs.before(run)) {
    const turn = messagesOf(request.prompt, await runs.stepsOf(id), seesImages);
    if (turn.length > 1) messages.push(...turn);
  }
  return messages;
}

async function think(active: ActiveRun, provider: Provider, history: readonly ModelMessage[]): Promise<void> {
  const question = await questionOf(active, provider, history);
  await active.save({ activity: "Thinking" });
  const startedAt = Date.now();
  const replying = withRetries(active, provider, (current) => replyTo(question, current, active));
  const { reply, use } = await replying.catch((thrown: unknown) => {
    if (!isToolError(thrown)) throw thrown;
    if (thrown.cause) active.parts.log.warn({ run_id: active.run.id }, `${thrown.message} The cause: ${thrown.cause}`);
    audit(active, startedAt, thrown);
    throw thrown;
  });
  audit(active, startedAt, use);
  await active.record(reply);
}

/** Made for each step, since the caller's rights, the tools and the skills may all have changed. */
async function questionOf(
  active: ActiveRun,
  { seesImages }: Provider,
  history: readonly ModelMessage[],
): Promise<Question> {
  const { pipeline, secrets } = active.parts;
  const { caller, entry, run } = await requestOf(active);
  const view = pipeline.view(caller, entry, run);
  const { tools, instructions } = pipeline.listing(view);
  const isInReach = skillsWithin(view, caller, active.parts.settings());
  const skills = active.parts.skills().filter(({ name }) => isInReach(name));
  const reader = [active.parts.skillReader()].find((tool) => tool && skills.length > 0 && view.allows(tool));
  return {
    system: systemPrompt([active.agent.instructions, instructions], skills, reader?.portableName),
    messages: [...history, ...messagesOf(active.run.request.prompt, active.steps, seesImages)],
    tools: offerOf(reader && !tools.includes(reader) ? [...tools, reader] : tools, secrets),
  };
}

/** Each model request gets its own audit row, under the call that began the run. */
function audit({ run, agent, steps, parts }: ActiveRun, startedAt: number, end: TokenUse | ToolError): void {
  const { caller, entry, sender, callId } = run.request;
  parts.trail.record({
    id: orderedId(startedAt),
    started_at: startedAt,
    tool: storable(`model:${agent.model}`),
    caller: storable(caller.name ?? caller.id),
    caller_id: storable(caller.id),
    caller_kind: caller.kind,
    person_id: caller.personId ?? null,
    entry,
    arguments: JSON.stringify({ provider: agent.provider, step: repliesIn(steps).length + 1 }),
    code: isToolError(end) ? end.code : null,
    duration_ms: Date.now() - startedAt,
    parent_id: callId,
    run_id: run.id,
    facts: JSON.stringify({ ...callerFacts(caller, sender), ...(isToolError(end) ? { error: end.message } : end) }),
  });
}
