import { findingComments } from '../features/check/comment.js';
import { ensureStatuses } from '../features/check/statuses.js';
import { type Advice, type Capability, type Notice, PHASES } from '../features/shared/advice.js';
import { adviseOnEach, failureOf, mergeAdvice } from '../features/shared/each.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import { ensureStandingComment, findStandingComment } from '../features/shared/standing-comment.js';
import type { Effect, LabelDefinition } from '../platform/forge/effects.js';
import type { Forge } from '../platform/forge/forge.js';
import { canBeLabel, LONGEST_LABEL } from '../platform/forge/labels.js';
import type { Ledger } from '../platform/forge/ledger.js';
import { numbered } from '../platform/forge/numbers.js';
import type { Sources } from '../platform/forge/sources.js';
import { groupBy, unique } from '../util/collections.js';
import { errorsIn } from '../util/problem.js';
import { following, withNews, withoutQueue } from './before-search.js';
import { assessForRun, type BreakageOptions, showing } from './breakage-stage.js';
import { mostUrgentFirst } from './budget.js';
import { CAPABILITIES, needsNoSearch } from './capabilities.js';
import { sparingDuplicates } from './duplicates.js';
import type { Outcome } from './execute.js';

export interface Plan {
  /** Those of one priority are made in this order. */
  effects: Effect[];
  /** What could not be read. The rest of the plan does not depend on it. */
  failures: string[];
  hints: string[];
  again: boolean;
}

/** One part of a run's plan. It is given what became of the earlier parts. */
export type Stage = (earlier: readonly Outcome[]) => Promise<Plan>;

async function ensureLabels(forge: Forge, wanted: readonly LabelDefinition[]): Promise<Effect[]> {
  if (wanted.length === 0 || !forge.issues.definesLabels) return [];
  const existing = new Set((await forge.issues.labelNames()).map((name) => name.toLowerCase()));
  return [...new Map(wanted.map((label) => [label.name.toLowerCase(), label]))]
    .filter(([key]) => !existing.has(key))
    .map(([, label]) => ({ kind: 'create-label', ...label, priority: 'spare' }));
}

function labelsUsedBy(effect: Effect): string[] {
  if ('repository' in effect && effect.repository) return [];
  if (effect.kind === 'create-issue') return effect.labels;
  return effect.kind === 'add-label' ? [effect.label] : [];
}

/** A label is created just before its first use, which would create it without its colour. The unused come last. */
function withLabels(effects: readonly Effect[], creations: readonly Effect[]): Effect[] {
  const left = new Map(creations.map((it) => [it.kind === 'create-label' ? it.name.toLowerCase() : '', it]));
  const placed = mostUrgentFirst(effects).flatMap((effect) => {
    const needed = labelsUsedBy(effect).flatMap((label) => {
      const creation = left.get(label.toLowerCase());
      left.delete(label.toLowerCase());
      return creation ? { ...creation, priority: effect.priority } : [];
    });
    return [...needed, effect];
  });
  return [...placed, ...left.values()];
}

async function ensureComment(forge: Forge, notices: readonly Notice[], name: string): Promise<Effect[]> {
  const item = notices[0]?.item;
  if (!item || (item.commentCount === 0 && !notices.some(({ opens }) => opens))) return [];
  const given = notices.map((notice) => ({ ...notice, item: undefined }));
  return forge.issues.searchComments(item, { name, given }, async () =>
    ensureStandingComment(item, notices, await findStandingComment(forge, item)),
  );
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
  among = CAPABILITIES,
): Promise<Required<Advice>> {
  const given: Advice[] = [];
  for (const capability of among.filter((each) => each.phase === phase)) {
    given.push(await capability.advise(snapshot, sources, planned).catch(failureOf(capability.name)));
  }
  return mergeAdvice(given);
}

function isVerdict({ priority }: Effect): boolean {
  return priority === 'revoke' || priority === 'verdict';
}

function canWait({ priority }: Effect): boolean {
  return priority === 'tidy' || priority === 'spare';
}

function madeIn(outcomes: readonly Outcome[]): Effect[] {
  return outcomes.flatMap(({ effect, status }) => (status === 'done' ? effect : []));
}

interface PlanOptions extends BreakageOptions {
  withStatus?: boolean;
  dryRun?: boolean;
  /** The checks that the pass has written already. */
  written?: readonly Effect[];
}

/**
 * The verdicts, since someone is waiting for them; then their commit statuses; then what need not wait for the search
 * for breakages; then that search and everything else.
 */
export function plan(
  snapshot: Snapshot,
  sources: Sources,
  ledger: Ledger,
  { withStatus = false, dryRun = false, written = [], ...options }: PlanOptions,
): Stage[] {
  const { settings, assessment: examined } = snapshot;
  let wanted = mergeAdvice([]);
  /** The verdicts and statuses of the first two stages. */
  const first = [...written];
  // With broken settings we cannot know what the maintainers want. The check says what is broken.
  const isUsable = errorsIn(settings.problems).length === 0;
  const searches = isUsable && !dryRun && !!options.deep && settings.config.breakages.enabled;
  /** The writes that were planned before the search, and the advice that was not urgent enough for that. */
  let early: Effect[] = [];
  let postponed: Advice = {};

  async function verdicts(): Promise<Plan> {
    const advice = await planPhase('check', snapshot, showing(sources, written, true));
    wanted = mergeAdvice([{ labels: advice.labels, effects: advice.effects.filter((effect) => !isVerdict(effect)) }]);
    const failures = [...examined.failures, ...advice.failures];
    const effects = advice.effects.filter(isVerdict);
    first.push(...effects);
    return { ...advice, effects, failures };
  }

  function statusesOf(seen: Snapshot, made: readonly Effect[]): Promise<Advice> {
    const checks = made.filter((effect) => effect.kind === 'check');
    return ensureStatuses(seen, sources, checks, withStatus).catch(failureOf('commit statuses'));
  }

  async function statuses(earlier: readonly Outcome[]): Promise<Plan> {
    const advice = mergeAdvice([await statusesOf(snapshot, madeIn(earlier))]);
    first.push(...advice.effects);
    return advice;
  }

  /** The checks once more, now that breakages are known. */
  async function revisedChecks(seen: Snapshot): Promise<Required<Advice>> {
    const advice = await planPhase('check', seen, showing(sources, first));
    const turned = advice.effects.filter(isVerdict);
    if (turned.length === 0 && !seen.assessment.deep?.breakages.length) return advice;
    const keyOf = (effect: Effect): string => (effect.kind === 'status' ? `${effect.sha} ${effect.verdict}` : '');
    const posted = new Set(first.map(keyOf));
    const { effects = [], ...more } = await statusesOf(seen, turned);
    return mergeAdvice([advice, more, { effects: effects.filter((effect) => !posted.has(keyOf(effect))) }]);
  }

  async function beforeSearch(earlier: readonly Outcome[]): Promise<Plan> {
    if (!searches) return mergeAdvice([]);
    const news = await withNews(snapshot, ledger, madeIn(earlier));
    const given = [await planPhase('upkeep', news, sources, [], [findingComments])];
    const seen = withoutQueue(snapshot, ledger);
    for (const phase of PHASES.slice(1)) {
      given.push(await planPhase(phase, seen, sources, mergeAdvice(given).effects, CAPABILITIES.filter(needsNoSearch)));
    }
    const advice = mergeAdvice(given);
    postponed = { labels: advice.labels, effects: advice.effects.filter(canWait) };
    const urgent = {
      ...advice,
      labels: [...wanted.labels, ...advice.labels],
      effects: advice.effects.filter((it) => !canWait(it)),
    };
    const planned = await planOf(urgent, sources.forge, 'early notices');
    early = planned.effects.filter((effect) => !canWait(effect));
    return { ...planned, effects: early };
  }

  async function rest(): Promise<Plan> {
    if (isUsable) {
      const { later, forChecks, advice } = await assessForRun(snapshot, ledger, options);
      // A rewording would take the breakages out of a check, only for the next run to put them back.
      if (later.awaitsBreakages) wanted.effects = [];
      wanted = mergeAdvice([forChecks ? await revisedChecks(forChecks) : wanted, advice, postponed]);
      const left = CAPABILITIES.filter((each) => !searches || !needsNoSearch(each));
      for (const phase of PHASES.slice(1)) {
        wanted = mergeAdvice([wanted, await planPhase(phase, later, sources, [...early, ...wanted.effects], left)]);
      }
    }
    return following(early, await planOf(mergeAdvice([{ failures: examined.failures }, wanted]), sources.forge));
  }
  return [verdicts, statuses, beforeSearch, rest];
}

/** `question` is the name under which the ledger remembers that these notices need no write. */
async function planOf(wanted: Required<Advice>, forge: Forge, question = 'notices'): Promise<Plan> {
  const { effects: creations = [], ...labels } = await ensureLabels(forge, wanted.labels).then(
    asAdvice,
    failureOf('labels'),
  );
  const {
    effects: uses,
    failures,
    hints,
    again,
  } = mergeAdvice([
    labels,
    wanted,
    await adviseOnEach(
      // A merge writes the comment itself, once its outcome is known.
      groupBy(
        wanted.notices.filter(
          ({ item }) => !wanted.effects.some((it) => it.kind === 'merge' && it.number === item.number),
        ),
        ({ item }) => item.number,
      ),
      ([number]) => `comments of ${numbered(number)}`,
      ([, notices]) => ensureComment(forge, notices, question).then(asAdvice),
    ),
  ]);
  const effects = withLabels(uses, creations);
  const tooLong = effects.flatMap((effect) => impossibleLabelOf(effect) ?? []);
  const possible = effects.filter((effect) => impossibleLabelOf(effect) === undefined);
  return {
    effects: sparingDuplicates(possible),
    failures: unique(failures),
    hints: unique([...hints, ...tooLong.map(askToShorten)]),
    again,
  };
}
