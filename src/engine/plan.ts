import { assess } from '../analysis/assessment/assessment.js';
import { type Advice, type Capability, type Notice, PHASES } from '../features/shared/advice.js';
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
import { CAPABILITIES } from './capabilities.js';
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

async function planPhase(
  phase: Capability['phase'],
  snapshot: Snapshot,
  sources: Sources,
  planned: readonly Effect[] = [],
): Promise<Required<Advice>> {
  const given: Advice[] = [];
  for (const capability of CAPABILITIES.filter((each) => each.phase === phase)) {
    given.push(await capability.advise(snapshot, sources, planned).catch(failureOf(capability.name)));
  }
  return mergeAdvice(given);
}

/** Plans the checks, since someone is waiting for them, and leaves the rest until they have been written. */
export async function plan(snapshot: Snapshot, sources: Sources): Promise<StagedPlan> {
  const { settings, assessment: examined } = snapshot;
  const { effects: checks, ...first } = await planPhase('check', snapshot, sources);

  async function rest(): Promise<Plan> {
    let wanted = mergeAdvice([first]);
    // With broken settings we cannot know what the maintainers want. The check says what is broken.
    if (errorsIn(settings.problems).length === 0) {
      const later = { ...snapshot, assessment: await assess(examined, () => settings.config.board.issue) };
      for (const phase of PHASES.slice(1)) {
        wanted = mergeAdvice([wanted, await planPhase(phase, later, sources, wanted.effects)]);
      }
    }
    return planOf(mergeAdvice([{ failures: examined.failures }, wanted]), sources.forge);
  }
  return { checks, failures: [...examined.failures, ...first.failures], rest };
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
