import { unionPaths } from '../../analysis/forecast/union.js';
import { withWorkspace } from '../../analysis/forecast/workspace.js';
import { mergeBaseInto } from '../../analysis/resolve/merge.js';
import type { Sources } from '../../platform/forge/sources.js';
import { BYTES } from '../../platform/git/paths.js';
import { oncePer } from '../../util/once.js';
import type { Advice, Capability, Finding } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { ensureStandingComment, findStandingComment } from '../shared/standing-comment.js';
import { branchesBeingUpdated, refusalText, type Tips, tipsOf, updatePush } from './pushes.js';

const TOPIC = 'update';

function conflictsOf({ change }: OpenPull): string[] {
  return (change?.baseConflicts ?? []).map((path) => Buffer.from(path).toString(BYTES));
}

/** By base, so that a pull request with a conflict in code costs no merge. */
const unionPathsOf = oncePer((base: Tips['base'], { pulls }: Snapshot, { git }: Sources) => {
  const paths = new Set(pulls.filter(({ baseRef }) => baseRef === base.name).flatMap(conflictsOf));
  return withWorkspace(git, (workspace) => unionPaths(workspace, base.sha, paths));
});

function suggestion({ number }: OpenPull): Finding {
  const markdown =
    'Every conflict with the base is in a file marked `merge=union`, which GitHub ignores. Comment `/tower update` to merge the base and keep the lines of both sides.';
  return { pull: number, level: 'info', headline: '/tower update resolves its conflicts', markdown };
}

async function updateUnasked(pull: OpenPull, tips: Tips, commit: string, sources: Sources): Promise<Advice> {
  // Anyone may open a pull request between two of our branches, and must not get one merged into the other by it.
  if (!pull.author.isBot && !(await sources.forge.people.canWrite(pull.author.login))) return {};
  const standing = pull.commentCount === 0 ? undefined : await findStandingComment(sources.forge, pull);
  const refusedAt = standing?.sections.find(({ topic }) => topic === TOPIC)?.facts?.['refusedAt'];
  const updating = branchesBeingUpdated(sources);
  if (refusedAt === tips.branch.sha || updating.has(tips.branch.name)) return {};
  updating.add(tips.branch.name);
  const notice = { item: pull, topic: TOPIC, opens: true, facts: { refusedAt: tips.branch.sha } };
  const push = updatePush(pull, tips, commit, (reason) =>
    ensureStandingComment(pull, [{ ...notice, markdown: refusalText(tips, reason) }], standing),
  );
  return { effects: [push] };
}

async function adviseOn(pull: OpenPull, snapshot: Snapshot, sources: Sources): Promise<Advice> {
  const { auto } = snapshot.settings.config.update;
  const tips = tipsOf(pull, snapshot);
  if (typeof tips === 'string') return {};
  const conflicts = conflictsOf(pull);
  if (conflicts.length === 0) {
    const markdown = 'This branch no longer conflicts with its base.';
    return auto ? { notices: [{ item: pull, topic: TOPIC, opens: false, markdown }] } : {};
  }
  const marked = await unionPathsOf(tips.base, snapshot, sources);
  if (!conflicts.every((path) => marked.has(path))) return {};
  const result = await mergeBaseInto(sources.git, tips.branch, tips.base);
  if (result.kind !== 'merged' || result.unioned.length === 0) return {};
  // A draft's author is still pushing, and a commit of ours would make the next push fail.
  const unasked = auto && !pull.draft ? await updateUnasked(pull, tips, result.commit, sources) : {};
  return { ...unasked, findings: [suggestion(pull)] };
}

/** It must come after the comment commands, whose pushes it takes into account. */
export const unionUpdates: Capability = {
  name: 'updates',
  gatesChecks: false,
  async advise(snapshot, sources) {
    const advice = await adviseOnEach(
      snapshot.pulls,
      ({ number }) => `update of #${number}`,
      (pull) => adviseOn(pull, snapshot, sources),
    );
    // This run's checks and notices speak of the tips from before the pushes.
    return { ...advice, again: branchesBeingUpdated(sources).size > 0 };
  },
};
