import { isRoutine } from '../../analysis/lanes/lanes.js';
import type { Finding } from '../shared/advice.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { pullWithTeam } from '../shared/wording.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import { count, listOf } from '../../util/text/words.js';
import type { Collision } from './collisions.js';

const MOST_ROWS = 20;

interface Kind {
  level: Finding['level'];
  headline: (others: string) => string;
  advice: string;
  paths: (collision: Collision) => string[];
}

const KINDS: readonly Kind[] = [
  {
    level: 'warn',
    headline: (others) => `Conflicts with ${others}`,
    advice: 'Whichever lands second must resolve these by hand.',
    paths: ({ conflicts }) => conflicts,
  },
  {
    level: 'warn',
    headline: (others) => `Shares files with another team in ${others}`,
    advice: 'These merge cleanly today. Check that the changes also agree in meaning.',
    paths: ({ pair }) =>
      pair.crossTeam
        ? pair.shared.filter(
            (path) => !isRoutine(path) && !pair.conflicts.includes(path) && !pair.undecided.includes(path),
          )
        : [],
  },
  {
    level: 'info',
    headline: (others) => `Not yet comparable with ${others}`,
    advice: 'One side conflicts with the base in these shared files, and must be updated before they can be judged.',
    paths: ({ pair }) => pair.undecided.filter((path) => !isRoutine(path)),
  },
  {
    level: 'info',
    headline: (others) => `A local merge resolves its conflicts with ${others}`,
    advice:
      'GitHub ignores `merge=union` and will block whichever lands second. `/tower update` on that one, or merging the base locally, clears it.',
    paths: ({ pair }) => pair.unionResolves,
  },
];

function collisionFinding(pull: OpenPull, collisions: readonly Collision[], kind: Kind): Finding[] {
  const hits = collisions.filter((each) => kind.paths(each).length > 0);
  if (hits.length === 0) return [];
  const headline = kind.headline(
    listOf(
      hits.map(({ other }) => `#${other.number}`),
      3,
    ),
  );
  // A busy file gives hundreds of hits, and those past the last row are only counted.
  const rows = hits.map((hit, index) => {
    if (index >= MOST_ROWS) return '';
    const { other, pair } = hit;
    const containment =
      pair.contains === pull.change?.ref ? ', whose commits this contains' : ', which contains these commits';
    return `${pullWithTeam(other)}${pair.contains ? containment : ''}: ${listOf(kind.paths(hit).map(code), 10)}`;
  });
  const markdown = paragraphs(`### ${headline}`, kind.advice, bullets(rows, MOST_ROWS));
  return [{ pull: pull.number, level: kind.level, headline, markdown }];
}

function baseFindings({ number, change, baseRef }: OpenPull): Finding[] {
  if (change?.landed) {
    const markdown = `Merging it changes nothing: its work is in ${code(baseRef)} already. It can be closed.`;
    return [{ pull: number, level: 'warn', headline: 'Already landed', markdown }];
  }
  if (!change?.baseConflicts.length) return [];
  const markdown = paragraphs(
    `### Conflicts with ${code(baseRef)} in ${count(change.baseConflicts.length, 'file')}`,
    'Merge the base into this branch and resolve them.',
    bullets(change.baseConflicts.map(code)),
  );
  return [{ pull: number, level: 'warn', headline: 'Conflicts with its base', markdown }];
}

function stackFindings(pull: OpenPull, { pulls, repository }: Snapshot): Finding[] {
  if (pull.baseRef === repository.defaultBranch) return [];
  const below = pulls.find(({ head, fromFork }) => !fromFork && head.ref === pull.baseRef);
  if (!below) return [];
  const markdown = `It is stacked on ${pullWithTeam(below)}, and depends on it.`;
  return [{ pull: pull.number, level: 'info', headline: `Stacked on #${below.number}`, markdown }];
}

/** A forecast informs: none of these holds a pull request. */
export function forecastFindings(pull: OpenPull, collisions: readonly Collision[], snapshot: Snapshot): Finding[] {
  const findings = [...baseFindings(pull), ...KINDS.flatMap((kind) => collisionFinding(pull, collisions, kind))];
  const markdown = 'It merges cleanly with its base and with every other open pull request.';
  const allClear: Finding[] = pull.change
    ? [{ pull: pull.number, level: 'info', headline: 'No conflicts', markdown }]
    : [];
  return [...stackFindings(pull, snapshot), ...(findings.length > 0 ? findings : allClear)];
}
