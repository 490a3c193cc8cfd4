import { mergeBaseInto } from '../../analysis/resolve/merge.js';
import type { Effect } from '../../platform/forge/effects.js';
import { numbered } from '../../platform/forge/numbers.js';
import type { Sources } from '../../platform/forge/sources.js';
import { HEADS } from '../../platform/git/refs.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { ensureStandingComment, findStandingComment } from '../shared/standing-comment.js';
import { conflictsText, refusalText, rulesOf, type Tips, tipsOf, updatePush } from './pushes.js';

const TOPIC = 'update';

async function updateUnasked(pull: OpenPull, tips: Tips, snapshot: Snapshot, sources: Sources): Promise<Advice> {
  // Anyone may open a pull request between two of our branches, and must not get one merged into the other by it.
  if (!pull.author.isBot && !(await sources.forge.people.canWrite(pull.author.login))) return {};
  const standing = pull.commentCount === 0 ? undefined : await findStandingComment(sources.forge, pull);
  const refusedAt = standing?.sections.find(({ topic }) => topic === TOPIC)?.facts?.['refusedAt'];
  if (refusedAt === tips.branch.sha) return {};
  const { settings, cacheFolder } = snapshot;
  const rules = settings.config.update.autoResolve ? rulesOf(snapshot) : undefined;
  const result = await mergeBaseInto(sources.git, tips.branch, tips.base, { rules, cacheFolder });
  const notice = { item: pull, topic: TOPIC, opens: true };
  // The checkers turned it down, and no finding has told anyone.
  if (result.kind === 'conflicts') return { notices: [{ ...notice, markdown: conflictsText(tips, result.conflicts) }] };
  if (result.kind !== 'merged') return {};
  const refusal = { ...notice, facts: { refusedAt: tips.branch.sha } };
  const push = updatePush(pull, tips, result.commit, (reason) =>
    ensureStandingComment(pull, [{ ...refusal, markdown: refusalText(tips, reason) }], standing),
  );
  return { effects: [push] };
}

async function adviseOn(pull: OpenPull, snapshot: Snapshot, sources: Sources): Promise<Advice> {
  const tips = tipsOf(pull, snapshot);
  if (typeof tips === 'string') return {};
  const { baseConflicts, outlook } = pull.change;
  if (baseConflicts.length === 0 && !outlook?.squashedParent) {
    return {
      notices: [{ item: pull, topic: TOPIC, opens: false, markdown: 'This branch no longer conflicts with its base.' }],
    };
  }
  const isWanted =
    outlook?.resolvedBy === 'union' || (outlook?.resolvedBy && snapshot.settings.config.update.autoResolve);
  // A draft's author is still pushing, and a commit of ours would make the next push fail.
  // Where git is ahead of GitHub's listing, the outlook is that of an older commit.
  if (!isWanted || pull.draft || tips.branch.sha !== pull.change.sha) return {};
  return updateUnasked(pull, tips, snapshot, sources);
}

/** The branch that an effect brings up to date. */
function updatedBy(effect: Effect): string | undefined {
  const ref = effect.kind === 'push' && effect.number ? effect.updates[0]?.ref : undefined;
  return ref?.startsWith(HEADS) ? ref : undefined;
}

/** `update.auto` and `autoResolve`. A branch gets one push in a run, whether a command or several pull requests ask for it. */
export const unaskedUpdates: Capability = {
  name: 'updates',
  phase: 'follow-up',
  async advise(snapshot, sources, planned) {
    const { auto, autoResolve } = snapshot.settings.config.update;
    const advice = await adviseOnEach(
      auto || autoResolve ? snapshot.pulls : [],
      ({ number }) => `update of ${numbered(number)}`,
      (pull) => adviseOn(pull, snapshot, sources),
    );
    const updated = new Set(planned.flatMap((effect) => updatedBy(effect) ?? []));
    const effects = advice.effects?.filter((effect) => {
      const ref = updatedBy(effect) ?? '';
      return !updated.has(ref) && updated.add(ref);
    });
    // This run's checks and notices speak of the tips from before the pushes.
    return { ...advice, effects, again: updated.size > 0 };
  },
};
