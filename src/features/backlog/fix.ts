import { assess } from '../../analysis/assessment/assessment.js';
import { type FindingResult, findingResult } from '../../analysis/assessment/json.js';
import type { Change } from '../../analysis/changes/types.js';
import type { Finding, Readiness } from '../../analysis/findings/finding.js';
import type { Snapshot } from '../shared/snapshot.js';

export interface Fix {
  number: number;
  ref: string;
  title: string;
  url: string;
  findings: FindingResult[];
}

/** These block a change, and its author can only wait. */
const WAITS = new Set(['broken-configuration', 'holding-label', 'contains-held', 'prerequisite', 'unread']);
/** These name several changes, and are the last one's to resolve. */
const MEETINGS = new Set(['conflict', 'breakage']);

function needsAuthor(finding: Finding, change: Change, { placeOf }: Readiness): boolean {
  const { detector, severity, check, changes } = finding;
  if (MEETINGS.has(detector.kind)) return changes.at(-1) === change && placeOf(change) === undefined;
  return severity === 'block' && check !== 'wait' && !WAITS.has(detector.kind);
}

/** The team's open pull requests that need their author. A fork's is not the team's to push to. */
export async function readFixes(snapshot: Snapshot, team: string | null): Promise<{ fix: Fix[]; failures: string[] }> {
  const own = snapshot.pulls.filter(
    ({ fromFork, change }) => !fromFork && !change.landed && (team === null || change.teams.includes(team)),
  );
  if (own.length === 0) return { fix: [], failures: [] };
  const wanted = new Set(own.map(({ change }) => change));
  const assessment = await assess(snapshot.assessment, (change) => wanted.has(change));
  const fix = own.flatMap(({ number, title, url, change }) => {
    const findings = assessment.about(change).filter((finding) => needsAuthor(finding, change, assessment));
    return findings.length > 0 ? { number, ref: change.ref, title, url, findings: findings.map(findingResult) } : [];
  });
  return { fix, failures: assessment.failures };
}
