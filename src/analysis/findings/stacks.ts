import { numbered } from '../../platform/forge/numbers.js';
import { asCode, asWords, say } from '../../util/text/phrase.js';
import { count } from '../../util/text/words.js';
import { longLivedTest } from '../changes/long-lived.js';
import type { Change } from '../changes/types.js';
import type { Context, Detector } from './finding.js';
import { CONFLICTS, nameOf, nameWithTeam, updateAdvice } from './wording.js';

/** Findings about a change whose parent has been merged. */

/** The pull request that merged this one's base branch, which has been left behind, and where its work went. */
export async function mergedParentOf(
  { open, base }: Change,
  { hosted, settings, tips }: Context,
): Promise<{ number: number; baseRef: string } | undefined> {
  if (!hosted || !open || open.stackedOn !== undefined) return undefined;
  if (longLivedTest(settings.config, hosted.repository.defaultBranch)(base)) return undefined;
  const { changes } = hosted.forge;
  const [parent, ...more] = (await changes.closedFrom(base)).filter(({ mergedAt }) => mergedAt);
  // A branch that is merged again and again, has gone on since or is protected is still in use.
  if (!parent || more.length > 0 || parent.head.sha !== tips.get(base)) return undefined;
  if ((await changes.protectedBranches()).includes(base) || (await changes.isKeptByRules(base))) return undefined;
  return parent;
}

export const mergedBase: Detector = {
  kind: 'merged-base',
  needsAuthor: false,
  async ofChange(change, context) {
    const parent = await mergedParentOf(change, context);
    if (!parent) return [];
    return [
      {
        severity: 'block',
        changes: [change],
        headline: `Its base was merged in ${numbered(parent.number)}`,
        message: say`${nameOf(change)} is based on ${asCode(change.base)}, which ${asWords(numbered(parent.number))} has already merged into ${asCode(parent.baseRef)}`,
        action: say`Its base must change to ${asCode(parent.baseRef)}. The App and the Action do that in their next run.`,
      },
    ];
  },
};

export const squashedParent: Detector = {
  kind: 'squashed-parent',
  failsScan: true,
  clearedByUpdate: true,
  comment: { topic: CONFLICTS, opens: false },
  heading: ({ length }) => `Update ${count(length, 'change')} whose parent was squashed`,
  ofChange(change) {
    const { squashedParent: parent, resolvedBy } = change.outlook ?? {};
    // A pull request shows the parent's work as its own. A branch is harmless if git merges it correctly.
    if (!parent || !(change.pull || parent.misleads)) return [];
    return [
      {
        severity: 'block',
        changes: [change],
        headline: 'Built on work that was squashed',
        message: say`${nameWithTeam(change)} is built on a parent that was squashed or rebased into ${asCode(change.base)}, and still has its commits up to ${asCode(parent.sha.slice(0, 7))}`,
        action: resolvedBy
          ? say`${updateAdvice(change)} and leave only its own work. No force-push is needed.`
          : say`Merge the base in a clone. Where only the parent's lines conflict, keep the newer version.`,
      },
    ];
  },
};
