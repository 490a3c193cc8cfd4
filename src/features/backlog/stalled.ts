import { isIdle } from '../../platform/forge/idle.js';
import { numbered } from '../../platform/forge/numbers.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import { listOf, shorten } from '../../util/text/words.js';
import { dayOf } from '../../util/time.js';
import type { Advice, Capability, Notice } from '../shared/advice.js';
import { adviseOnEach } from '../shared/each.js';
import type { Snapshot } from '../shared/snapshot.js';
import { isDueForRelease, readGroundwork } from './work.js';
import { readActivity, STALLED_TOPIC } from './work-activity.js';
import type { WorkInProgress } from './work-in-progress.js';
import { inProgressLabels } from './work-labels.js';
import type { WorkFacts } from './work-state.js';

function howToResume(claim: WorkInProgress | undefined): string {
  if (!claim) return 'No branch was pushed, so there is nothing to resume.';
  const { resume, pulls, branch = '' } = claim;
  if (!resume) return `Its branch, ${code(branch)}, has no commits yet.`;
  const { sha, subject, committedAt, files } = resume;
  return bullets([
    `Branch: ${code(resume.branch)}`,
    ...(pulls.length > 0 ? [`Pull request: ${listOf(pulls.map(({ number }) => numbered(number)))}`] : []),
    `Last commit: ${sha.slice(0, 7)} on ${dayOf(committedAt)}, ${code(shorten(subject || '(no subject)', 200))}`,
    `Files touched: ${listOf(files.map(code), 20) || 'none'}`,
  ]);
}

function releaseNotice({ issue, claim, activity: { lastActivity } }: WorkFacts): Notice {
  const unassigned = issue.assignees.length > 0 ? ` Unassigned: ${listOf(issue.assignees.map(code))}.` : '';
  const markdown = paragraphs(
    `**This work stalled, and is free to take.** It has had no commit or comment since ${dayOf(lastActivity)}.${unassigned}`,
    howToResume(claim),
    `To take it, assign yourself${claim?.branch ? ' and carry on from that branch' : ''}.`,
  );
  return {
    item: issue,
    topic: STALLED_TOPIC,
    markdown,
    opens: true,
    facts: { quietSince: lastActivity, branch: claim?.branch },
  };
}

function adviseOn(facts: WorkFacts, snapshot: Snapshot): Advice {
  const { issue, activity } = facts;
  const { number, assignees } = issue;
  if (isDueForRelease(facts, snapshot)) {
    const effects = assignees.length > 0 ? [{ kind: 'unassign', number, assignees } as const] : [];
    const unlabel = inProgressLabels(issue).map((label) => ({ kind: 'remove-label', number, label }) as const);
    return { effects: [...effects, ...unlabel], notices: [releaseNotice(facts)] };
  }
  if (activity.status !== 'running' || facts.merged || isIdle(issue, snapshot.now)) return {};
  const markdown = 'This work had stalled, and has been taken up again.';
  return { notices: [{ item: issue, topic: STALLED_TOPIC, markdown, opens: false }] };
}

export const stalledWork: Capability = {
  name: 'stalled work',
  phase: 'upkeep',
  async advise(snapshot, sources) {
    if (!snapshot.settings.config.stalled.release) return {};
    return adviseOnEach(
      await readGroundwork(snapshot, sources),
      ({ issue }) => `activity on #${issue.number}`,
      async (facts) => {
        const activity = await readActivity(facts, snapshot, sources.forge);
        return adviseOn({ ...facts, activity }, snapshot);
      },
    );
  },
};
