import { asCode, type Phrase, say } from '../../util/text/phrase.js';
import { count } from '../../util/text/words.js';
import type { Change } from '../changes/types.js';
import type { Detector, Found } from './finding.js';
import { CONFLICTS, lockFileAdvice, nameOf, nameWithTeam, updateAdvice } from './wording.js';

/** Findings about a change and its base alone. */

export const landed: Detector = {
  kind: 'landed',
  ofChange(change) {
    if (!change.landed || change.empty) return [];
    return [
      {
        severity: 'note',
        holds: true,
        changes: [change],
        headline: 'Already landed',
        message: say`${nameOf(change)} has already landed in ${asCode(change.base)}`,
        action: change.pull
          ? say`${change.landedEarlier ? say`The base has edited that work since` : say`Merging it changes nothing`}, so it can be closed.`
          : say`The branch can be deleted.`,
      },
    ];
  },
};

export const empty: Detector = {
  kind: 'empty',
  ofChange(change) {
    if (!change.empty) return [];
    const [message, action] = [say`${nameOf(change)} is new, and has no commit yet`, say`Nothing is needed.`];
    return [{ severity: 'note', holds: true, changes: [change], headline: null, message, action }];
  },
};

export const unrelatedHistory: Detector = {
  kind: 'unrelated-history',
  ofChange(change, { settings }) {
    if (!change.unrelated) return [];
    return [
      {
        severity: 'block',
        // The check is about lanes, and without teams there are none to judge.
        check: settings.teams.length > 0 ? 'fail' : undefined,
        changes: [change],
        headline: 'No common history',
        message: say`${nameOf(change)} shares no history with ${asCode(change.base)}, so it cannot be judged`,
        action: say`Rebase it.`,
      },
    ];
  },
};

function conflictWithBase(change: Change): Omit<Found, 'action' | 'headline'> {
  const message = say`${nameWithTeam(change)} conflicts with ${asCode(change.base)}`;
  return { severity: 'block', changes: [change], paths: change.baseConflicts, message };
}

/** In a fork `origin` is another repository, and a name that a shell would read as more is put in no command. */
function mergeSteps({ open, base }: Change): Phrase {
  if (!open || open.fromFork || !/^[\w./-]+$/.test(base)) return [];
  return say` Run ${asCode(`git fetch origin ${base} && git merge FETCH_HEAD`)}, edit each file so that it keeps what both sides meant, then commit and push.`;
}

export const baseConflict: Detector = {
  kind: 'base-conflict',
  failsScan: true,
  comment: { topic: CONFLICTS, opens: true },
  heading(findings) {
    const bases = new Set(findings.map(({ changes }) => changes[0]?.base));
    return `Update ${count(findings.length, 'change')} in conflict with ${bases.size > 1 ? 'the base' : [...bases].join()}`;
  },
  ofChange(change) {
    const { resolvedBy, realConflicts = [] } = change.outlook ?? {};
    const paths = realConflicts.length > 0 ? realConflicts : change.baseConflicts;
    if (paths.length === 0 || resolvedBy) return [];
    const action = say`Merge ${asCode(change.base)} into the branch and resolve the conflicts.${mergeSteps(change)}${lockFileAdvice(paths)}`;
    return [{ ...conflictWithBase(change), paths, headline: 'Conflicts with its base', action }];
  },
};

function resolvedByUpdate(change: Change, action: Phrase): Found[] {
  const headline = `Conflicts with its base${change.open?.fromFork ? '' : ' · /tower update resolves its conflicts'}`;
  return [{ ...conflictWithBase(change), headline, action }];
}

/** With git alone `merge=union` is nothing special, as the user's own merge applies it. */
export const unionBaseConflict: Detector = {
  kind: 'union-base-conflict',
  failsScan: true,
  clearedByUpdate: true,
  comment: { topic: CONFLICTS, opens: false },
  heading: ({ length }) => `Update ${count(length, 'change')} whose conflicts need no editing`,
  ofChange(change) {
    if (!change.pull || change.outlook?.resolvedBy !== 'union') return [];
    const action = say`Every conflict is in a file marked ${asCode('merge=union')}, which GitHub ignores. ${updateAdvice(change)} and keep the lines of both sides.`;
    return resolvedByUpdate(change, action);
  },
};

export const resolvableBaseConflict: Detector = {
  kind: 'resolvable-base-conflict',
  failsScan: true,
  clearedByUpdate: true,
  comment: { topic: CONFLICTS, opens: false },
  heading: ({ length }) => `Update ${count(length, 'change')} whose conflicts Squad Tower can resolve`,
  ofChange(change) {
    const { resolvedBy, squashedParent } = change.outlook ?? {};
    if (!resolvedBy || squashedParent || (change.pull && resolvedBy === 'union')) return [];
    return resolvedByUpdate(change, say`${updateAdvice(change)} and keep what both sides changed.`);
  },
};
