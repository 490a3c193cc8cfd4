import { groupBy } from '../../util/collections.js';
import { count, listOf } from '../../util/text/words.js';
import type { WorkItem } from '../shared/work-item.js';

export type NextIssue = Pick<WorkItem, 'number' | 'title' | 'url' | 'unblocks' | 'branch' | 'resume'> & {
  team: string | null;
};

/** What `next --json` prints. */
export interface NextResult {
  repository: string;
  /** `null` for every team. */
  team: string | null;
  /** Those that unblock most first, then the oldest. */
  issues: NextIssue[];
  /** Why nothing is ready. `null` when something is. */
  reason: string | null;
}

const STATE_WORDS = {
  ready: 'ready',
  running: 'running',
  blocked: 'blocked',
  stalled: 'stalled',
  unvetted: 'not yet vetted',
};

function whyNothing(own: readonly WorkItem[], all: readonly WorkItem[], team: string | null): string {
  const states = [...groupBy(own, ({ state }) => state)].map(([state, items]) => {
    const named = items.map(({ number, reason }) => `#${number} (${reason})`);
    return `${items.length} ${STATE_WORDS[state]}: ${listOf(named, 3)}.`;
  });
  if (team === null) return states.join('\n') || 'There are no open issues.';
  const teamless = all.filter(({ teams, state }) => teams.length === 0 && state === 'ready').length;
  return [
    ...(states.length > 0 ? states : ['The team has no open issues.']),
    ...(teamless > 0 ? [`${count(teamless, 'ready issue has', 'ready issues have')} no team label yet.`] : []),
  ].join('\n');
}

export function chooseNext(repository: string, all: readonly WorkItem[], team: string | null): NextResult {
  const own = all.filter(({ teams }) => team === null || teams.includes(team));
  const issues = own
    .filter(({ state }) => state === 'ready')
    .sort((a, b) => b.unblocks - a.unblocks || a.number - b.number)
    .map(({ number, title, url, teams, unblocks, branch, resume }) => {
      return { number, title, url, team: team ?? teams[0] ?? null, unblocks, branch, resume };
    });
  return { repository, team, issues, reason: issues.length > 0 ? null : whyNothing(own, all, team) };
}
