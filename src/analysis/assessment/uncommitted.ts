import { addTo } from '../../util/collections.js';
import { say } from '../../util/text/phrase.js';
import type { Change } from '../changes/types.js';
import type { Finding } from '../findings/finding.js';
import { type Assessment, rankOf } from './assessment.js';

function keyOf({ detector, changes }: Finding): string {
  return JSON.stringify([detector.kind, ...changes.map(({ ref }) => ref).sort()]);
}

/**
 * `seen` counts what other worktrees have not committed. It gives the files, the pairs and early warnings. Only
 * commits can land, so `committed` decides readiness, the order and `--check`, as it does for `land`.
 */
export function withUncommitted(committed: Assessment, seen: Assessment): Assessment {
  const shown = new Map(seen.changes.map((change) => [change.ref, change]));
  const twins = new Map(committed.changes.map((change) => [change.ref, change]));
  const inSeen = (change: Change): Change => shown.get(change.ref) ?? change;
  const twinOf = (change: Change): Change => twins.get(change.ref) ?? change;
  const hasCommits = ({ ref }: Change): boolean => twins.get(ref)?.landed === false;
  const isAllUncommitted = (change: Change): boolean => !!change.uncommitted && !hasCommits(change);
  for (const change of seen.changes.filter(hasCommits)) change.landed = false;

  const known = new Map<string, string[]>();
  for (const finding of committed.findings) {
    known.set(keyOf(finding), [...(known.get(keyOf(finding)) ?? []), ...finding.paths]);
  }
  const early = seen.findings.flatMap((finding): Finding[] => {
    const { detector, changes, severity, message, action, holds } = finding;
    const old = known.get(keyOf(finding));
    const paths = finding.paths.filter((path) => !old?.includes(path));
    const isNews = changes.some(({ uncommitted }) => uncommitted) && (!old || paths.length > 0);
    if (!isNews || detector.kind === 'landed') return [];
    return [
      {
        ...finding,
        paths,
        uncommitted: true,
        severity: severity === 'block' ? 'act' : severity,
        holds: holds && changes.every(isAllUncommitted),
        // Its own advice would rest on a queue that is not the one shown.
        action: detector.kind === 'conflict' ? say`Keep clear of each other's lines, or agree who goes first.` : action,
        message: detector.kind === 'uncommitted' ? message : say`${message}, counting uncommitted work`,
      },
    ];
  });

  const moved = new Map<Finding, Finding>(
    committed.findings.map((finding) => [finding, { ...finding, changes: finding.changes.map(inSeen) }]),
  );
  const findings = [...moved.values()]
    .filter(({ changes }) => !changes.some(isAllUncommitted))
    .concat(early)
    .sort((a, b) => rankOf(a) - rankOf(b));
  const about = new Map<Change, Finding[]>();
  for (const finding of findings) for (const change of finding.changes) addTo(about, change, finding);
  return {
    ...seen,
    deep: committed.deep,
    failures: committed.failures,
    scan: { ...seen.scan, landingOrders: committed.scan.landingOrders },
    queue: committed.queue.map(inSeen),
    findings,
    about: (change) => about.get(change) ?? [],
    placeOf: (change) => committed.placeOf(twinOf(change)),
    prerequisitesAhead: (change) => committed.prerequisitesAhead(twinOf(change)).map(inSeen),
    waitsFor: (change) =>
      isAllUncommitted(change)
        ? (about.get(change) ?? []).filter(({ holds }) => holds)
        : committed.waitsFor(twinOf(change)).map((finding) => moved.get(finding) ?? finding),
  };
}
