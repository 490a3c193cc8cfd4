import { ensureChecks } from '../features/check/checks.js';
import type { Advice, Capability, Notice } from '../features/shared/advice.js';
import { adviseOnEach, failureOf, mergeAdvice } from '../features/shared/each.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import { ensureStandingComment, findStandingComment } from '../features/shared/standing-comment.js';
import type { Effect, LabelDefinition } from '../platform/forge/effects.js';
import type { Forge } from '../platform/forge/forge.js';
import { canBeLabel, LONGEST_LABEL } from '../platform/forge/labels.js';
import type { Sources } from '../platform/forge/sources.js';
import { groupBy, unique } from '../util/collections.js';
import { errorsIn } from '../util/problem.js';
import { sameName } from '../util/text/words.js';
import { ALWAYS, BEFORE_CHECKS, WITH_VALID_SETTINGS } from './capabilities.js';
import { sparingDuplicates } from './duplicates.js';

export interface Plan {
  /** In the order in which they are to be made. */
  effects: Effect[];
  /** What could not be read. The rest of the plan does not depend on it. */
  failures: string[];
  hints: string[];
  again: boolean;
}

export interface StagedPlan {
  checks: Effect[];
  /** What could not be read for the checks. `rest` repeats it. */
  failures?: string[];
  /** Plans everything but the checks. */
  rest(): Promise<Plan>;
}

async function ensureLabels(forge: Forge, wanted: readonly LabelDefinition[]): Promise<Effect[]> {
  if (wanted.length === 0) return [];
  const existing = await forge.issues.labelNames();
  return [...new Map(wanted.map((label) => [label.name.toLowerCase(), label])).values()]
    .filter(({ name }) => !existing.some((other) => sameName(name, other)))
    .map((label) => ({ kind: 'create-label', ...label }));
}

async function ensureComment(forge: Forge, notices: readonly Notice[]): Promise<Effect[]> {
  const item = notices[0]?.item;
  if (!item || (item.commentCount === 0 && !notices.some(({ opens }) => opens))) return [];
  return ensureStandingComment(item, notices, await findStandingComment(forge, item));
}

function impossibleLabelOf(effect: Effect): string | undefined {
  if (effect.kind !== 'create-label' && effect.kind !== 'add-label') return undefined;
  const name = effect.kind === 'create-label' ? effect.name : effect.label;
  return canBeLabel(name) ? undefined : name;
}

function askToShorten(label: string): string {
  return `The label "${label}" is not used: GitHub allows ${LONGEST_LABEL} characters. Shorten it in .squad/.`;
}

function asAdvice(effects: Effect[]): Advice {
  return { effects };
}

/** Plans the checks, since someone is waiting for them, and leaves the rest until they have been written. */
export async function plan(snapshot: Snapshot, sources: Sources): Promise<StagedPlan> {
  const broken = errorsIn(snapshot.settings.problems).length > 0;
  const capabilities = broken ? ALWAYS : [...ALWAYS, ...WITH_VALID_SETTINGS];
  let checksAreSound = true;
  function ask(capability: Capability): Promise<Advice> {
    return capability.advise(snapshot, sources).catch((error: unknown) => {
      checksAreSound &&= !capability.gatesChecks;
      return failureOf(capability.name)(error);
    });
  }

  const early = new Map<Capability, Advice>();
  for (const capability of capabilities) {
    if (capability.gatesChecks || BEFORE_CHECKS.has(capability)) early.set(capability, await ask(capability));
  }
  const forChecks = mergeAdvice([...early.values()]);
  const { effects: checks = [], failures = [] } = checksAreSound
    ? await ensureChecks(forChecks, snapshot, sources).catch(failureOf('checks'))
    : {};

  async function rest(): Promise<Plan> {
    const given: Advice[] = [{ failures }];
    for (const capability of capabilities) {
      const advice = early.get(capability) ?? (await ask(capability));
      if (!early.has(capability) && advice.findings?.length) {
        throw new Error(`"${capability.name}" gives findings, so it belongs in BEFORE_CHECKS`);
      }
      given.push(advice);
    }
    return planOf(mergeAdvice(given), sources.forge);
  }
  return { checks, failures: [...failures, ...forChecks.failures], rest };
}

async function planOf(wanted: Required<Advice>, forge: Forge): Promise<Plan> {
  const { effects, failures, hints, again } = mergeAdvice([
    await ensureLabels(forge, wanted.labels).then(asAdvice, failureOf('labels')),
    wanted,
    await adviseOnEach(
      groupBy(wanted.notices, ({ item }) => item.number),
      ([number]) => `comments of #${number}`,
      ([, notices]) => ensureComment(forge, notices).then(asAdvice),
    ),
  ]);
  const tooLong = effects.flatMap((effect) => impossibleLabelOf(effect) ?? []);
  const possible = effects.filter((effect) => impossibleLabelOf(effect) === undefined);
  return {
    effects: sparingDuplicates(possible),
    failures: unique(failures),
    hints: unique([...hints, ...tooLong.map(askToShorten)]),
    again,
  };
}
