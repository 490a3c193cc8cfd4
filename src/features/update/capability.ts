import { unionBaseConflict } from '../../analysis/findings/base.js';
import { mergeBaseInto } from '../../analysis/resolve/merge.js';
import type { Effect } from '../../platform/forge/effects.js';
import type { Sources } from '../../platform/forge/sources.js';
import { HEADS } from '../../platform/git/refs.js';
import type { Advice, Capability } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { ensureStandingComment, findStandingComment } from '../shared/standing-comment.js';
import { refusalText, type Tips, tipsOf, updatePush } from './pushes.js';

const TOPIC = 'update';

async function updateUnasked(pull: OpenPull, tips: Tips, commit: string, sources: Sources): Promise<Advice> {
  // Anyone may open a pull request between two of our branches, and must not get one merged into the other by it.
  if (!pull.author.isBot && !(await sources.forge.people.canWrite(pull.author.login))) return {};
  const standing = pull.commentCount === 0 ? undefined : await findStandingComment(sources.forge, pull);
  const refusedAt = standing?.sections.find(({ topic }) => topic === TOPIC)?.facts?.['refusedAt'];
  if (refusedAt === tips.branch.sha) return {};
  const notice = { item: pull, topic: TOPIC, opens: true, facts: { refusedAt: tips.branch.sha } };
  const push = updatePush(pull, tips, commit, (reason) =>
    ensureStandingComment(pull, [{ ...notice, markdown: refusalText(tips, reason) }], standing),
  );
  return { effects: [push] };
}

async function adviseOn(pull: OpenPull, snapshot: Snapshot, sources: Sources): Promise<Advice> {
  const tips = tipsOf(pull, snapshot);
  if (typeof tips === 'string') return {};
  if (pull.change.baseConflicts.length === 0) {
    return {
      notices: [{ item: pull, topic: TOPIC, opens: false, markdown: 'This branch no longer conflicts with its base.' }],
    };
  }
  const findings = snapshot.assessment.about(pull.change);
  // A draft's author is still pushing, and a commit of ours would make the next push fail.
  if (pull.draft || !findings.some(({ detector }) => detector === unionBaseConflict)) return {};
  const result = await mergeBaseInto(sources.git, tips.branch, tips.base);
  return result.kind === 'merged' && result.unioned.length > 0 ? updateUnasked(pull, tips, result.commit, sources) : {};
}

/** The branch that an effect brings up to date. */
function updatedBy(effect: Effect): string | undefined {
  const ref = effect.kind === 'push' && effect.number ? effect.updates[0]?.ref : undefined;
  return ref?.startsWith(HEADS) ? ref : undefined;
}

/** `update.auto`. A branch gets one push in a run, whether a command or several pull requests ask for it. */
export const unionUpdates: Capability = {
  name: 'updates',
  phase: 'follow-up',
  async advise(snapshot, sources, planned) {
    const advice = await adviseOnEach(
      snapshot.settings.config.update.auto ? snapshot.pulls : [],
      ({ number }) => `update of #${number}`,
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
