import { rememberedLines } from '../../analysis/forecast/remembered-lines.js';
import type { LineRange } from '../../analysis/forecast/types.js';
import type { Git } from '../../platform/git/git.js';
import type { Notice } from '../shared/advice.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { pullWithTeam } from '../shared/wording.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import { count, describeLines, listOf } from '../../util/text/words.js';
import type { Collision } from './collisions.js';

const MOST_PULLS = 10;
const MOST_FILES = 15;

export interface Conflict extends Collision {
  lines: ReadonlyMap<string, LineRange[]>;
}

/** The collisions that need a person, with the lines of those that the comment has room for. */
export async function readConflicts(
  git: Git,
  collisions: readonly Collision[],
  snapshot: Snapshot,
): Promise<Conflict[]> {
  const conflicting = collisions.filter((each) => each.conflicts.length > 0);
  const pull = conflicting[0]?.pull;
  if (!pull) return [];
  const base = snapshot.branches.find(({ name }) => name === pull.baseRef)?.sha;
  const questions = conflicting
    .slice(0, MOST_PULLS)
    .flatMap(({ other, conflicts }) =>
      base ? [{ base, other: other.head.sha, paths: conflicts.slice(0, MOST_FILES) }] : [],
    );
  const lines = await rememberedLines(git, pull.head.sha, questions, snapshot.cacheFolder);
  return conflicting.map((collision, index) => ({ ...collision, lines: lines[index] ?? new Map() }));
}

function describeConflict({ pull, other, first, conflicts, lines }: Conflict): string {
  const order =
    first === pull
      ? `Land #${pull.number} first; #${other.number} then merges ${code(pull.baseRef)} and resolves them.`
      : `Land #${other.number} first; then merge ${code(pull.baseRef)} into this branch and resolve them.`;
  const files = conflicts.map((path) => [code(path), describeLines(lines.get(path) ?? [])].filter(Boolean).join(', '));
  return paragraphs(`**This conflicts with ${pullWithTeam(other)}** in:`, bullets(files, MOST_FILES), order);
}

export function conflictNotice(pull: OpenPull, conflicts: readonly Conflict[]): Notice {
  const notice = { item: pull, topic: 'conflicts' };
  if (conflicts.length === 0) {
    const rest = pull.change?.baseConflicts.length
      ? ` It conflicts with ${code(pull.baseRef)} itself, in ${listOf(pull.change.baseConflicts.map(code), 5)}: merge that in and resolve it.`
      : '';
    const markdown = `**The conflict with other pull requests is gone:** this no longer conflicts with an open one.${rest}`;
    return { ...notice, opens: false, markdown };
  }
  const others = conflicts.slice(MOST_PULLS).map(({ other }) => `#${other.number}`);
  const markdown = paragraphs(
    ...conflicts.slice(0, MOST_PULLS).map(describeConflict),
    others.length > 0 && `It conflicts with ${count(others.length, 'more pull request')}: ${listOf(others, 100)}.`,
  );
  return { ...notice, opens: !pull.draft, markdown };
}
