import { createHash } from 'node:crypto';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { unique } from '../../util/collections.js';
import { withScratchFolder } from '../../util/scratch.js';
import { type Git, TOWER_IDENTITY } from '../../platform/git/git.js';
import { missingObjects } from '../../platform/git/objects.js';
import { readMarker, writeMarker } from '../../util/text/marker.js';
import { slugOf } from '../../util/text/words.js';
import { filesIn, type SkillFiles, sameEntry } from './skill-files.js';

const KEPT_KIND = 'skill-kept';
const keptSchema = z.object({ paths: z.array(z.string()) });

/** The skill's name in a form that can neither mention anyone nor close an issue. */
export function safeName(folder: string): string {
  return slugOf(posix.basename(folder)).slice(0, 60) || 'skill';
}

/** The digest tells apart skills whose names give the same slug. */
export function branchFor(folder: string): string {
  return `tower/skills/${safeName(folder)}-${createHash('sha256').update(folder).digest('hex').slice(0, 6)}`;
}

/** What a branch holds beyond the commits that have `landed`: whether a person worked on it, and what we kept. */
export async function readBranch(
  git: Git,
  tip: string,
  landed: readonly string[],
): Promise<{ touched: boolean; kept: string[] }> {
  const missing = await missingObjects(git, landed);
  const known = landed.filter((sha) => !missing.has(sha));
  const commits = await git.fields(['log', '-z', '--format=%ae %ce%n%b', tip, '--not', ...known, '--']);
  // Amending or rebasing our commit changes its committer.
  const signature = `${TOWER_IDENTITY['GIT_AUTHOR_EMAIL']} ${TOWER_IDENTITY['GIT_COMMITTER_EMAIL']}\n`;
  const ours = commits.filter((commit) => commit.startsWith(signature));
  return {
    touched: ours.length < commits.length,
    kept: ours.flatMap((commit) => readMarker(commit.slice(signature.length), KEPT_KIND, keptSchema)?.paths ?? []),
  };
}

export interface SkillCommit {
  parent: string;
  folder: string;
  files: SkillFiles;
  subject: string;
  kept: readonly string[];
}

/** A commit that gives the folder these files, and moves no ref. */
export async function commitSkill(git: Git, { parent, folder, files, subject, kept }: SkillCommit): Promise<string> {
  const present = await filesIn(git, parent, folder);
  const rows = unique([...present.keys(), ...files.keys()])
    .filter((path) => !sameEntry(present.get(path), files.get(path)))
    .map((path) => {
      const { mode, id } = files.get(path) ?? { mode: '0', id: '0'.repeat(parent.length) };
      return `${mode} ${id}\t${folder}/${path}\0`;
    });
  const tree = await withScratchFolder(async (scratch) => {
    const indexed = git.withEnv({ GIT_INDEX_FILE: join(scratch, 'index') });
    await indexed.run(['read-tree', parent]);
    await indexed.run(['update-index', '-z', '--index-info'], { input: rows.join('') });
    return indexed.text(['write-tree']);
  });
  const note = kept.length > 0 ? `\n${writeMarker(KEPT_KIND, { paths: kept })}\n` : '';
  return git.text(['commit-tree', '-p', parent, tree], { input: `${subject}\n${note}` });
}
