import { claimsOn } from '../../analysis/claims/rules.js';
import { issuesOfPull } from '../../analysis/lanes/change-team.js';
import { isRoutine } from '../../analysis/lanes/lanes.js';
import { isIdle } from '../../platform/forge/idle.js';
import type { Issue } from '../../platform/forge/model.js';
import { numbered } from '../../platform/forge/numbers.js';
import type { Sources } from '../../platform/forge/sources.js';
import { addTo, unique } from '../../util/collections.js';
import { listOf } from '../../util/text/words.js';
import type { Snapshot } from '../shared/snapshot.js';
import { type NamedPath, namedPaths, readFileIndex } from './evidence.js';

/**
 * Gives who else is in the files that an issue names, as a sentence, or `null`. A named folder meets only a claim on
 * paths: two changes in one folder are the usual case.
 */
export async function readCrowding(snapshot: Snapshot, sources: Sources): Promise<(issue: number) => string | null> {
  const { claims, pulls, now } = snapshot;
  if (claims.length + pulls.length === 0) return () => null;
  const index = await readFileIndex(snapshot, sources);
  const issues = new Map(snapshot.issues.map((issue) => [issue.number, issue]));
  const namedBy = (issue: Issue | undefined): NamedPath[] =>
    issue ? namedPaths(`${issue.title}\n\n${issue.body}`, index).filter(({ path }) => !isRoutine(path)) : [];

  const byFile = new Map<string, { who: string; issues: number[] }[]>();
  for (const { holder, issue } of claims) {
    if (issue === null) continue;
    for (const { path, kind } of namedBy(issues.get(issue))) {
      if (kind === 'file')
        addTo(byFile, path, { who: `${holder} has claimed #${issue}, which names`, issues: [issue] });
    }
  }
  for (const pull of pulls.filter((each) => !each.change.landed && !isIdle(each, now))) {
    const entry = { who: `${numbered(pull.number)} changes`, issues: issuesOfPull(pull) };
    for (const file of pull.change.files) addTo(byFile, file, entry);
  }

  return (number) => {
    const reasons = namedBy(issues.get(number)).flatMap(({ path }) => [
      ...claimsOn(claims, path).map(({ holder }) => `${holder} has a claim on ${path}`),
      ...(byFile.get(path) ?? []).filter((it) => !it.issues.includes(number)).map(({ who }) => `${who} ${path}`),
    ]);
    return listOf(unique(reasons), 3) || null;
  };
}
