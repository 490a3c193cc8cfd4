import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { unique } from '../../util/collections.js';
import { withScratchFolder } from '../../util/scratch.js';
import type { Git } from '../../platform/git/git.js';
import { clash, contentOf, type Entry, isPlainFile, type SkillFiles, sameEntry } from './skill-files.js';

/** `git merge-file` exits with its count of conflicts, or with 255 for a binary file. */
const MERGE_ANSWERS = [...Array(128).keys(), 255];

export interface Sides {
  /** The source as it was copied, as it is now, and our copy. */
  before: SkillFiles;
  theirs: SkillFiles;
  ours: SkillFiles;
}

export interface Merged {
  files: SkillFiles;
  /** Changed on both sides in ways that do not combine, and so left as we have them. */
  kept: string[];
}

export async function store(git: Git, content: Buffer, mode: string): Promise<Entry> {
  const id = await git.text(['hash-object', '-w', '--no-filters', '--stdin'], { input: content });
  return { mode, id, bytes: content.length };
}

function mergeText(git: Git, ours: Buffer, before: Buffer, theirs: Buffer): Promise<Buffer | undefined> {
  return withScratchFolder(async (folder) => {
    const sides = Object.entries({ ours, before, theirs });
    await Promise.all(sides.map(([name, content]) => writeFile(join(folder, name), content)));
    const paths = sides.map(([name]) => join(folder, name));
    const { exitCode, stdout } = await git.run(['merge-file', '--stdout', ...paths], { okCodes: MERGE_ANSWERS });
    return exitCode === 0 ? stdout : undefined;
  });
}

/** `undefined` for a conflict. */
async function combine(git: Git, source: Git, theirs: Entry, before?: Entry, ours?: Entry): Promise<Entry | undefined> {
  if (sameEntry(before, ours)) return store(git, await contentOf(source, theirs), theirs.mode);
  if (!ours || !isPlainFile(ours)) return undefined;
  const mode = ours.mode === before?.mode ? theirs.mode : ours.mode;
  if (theirs.id === ours.id || theirs.id === before?.id) return { ...ours, mode };
  if (!before) return undefined;
  const offered = await contentOf(source, theirs);
  if (ours.id === before.id) return store(git, offered, mode);
  const text = await mergeText(git, await contentOf(git, ours), await contentOf(source, before), offered);
  return text && store(git, text, mode);
}

/** A three-way merge, file by file. Of the source's objects, only those in the result enter our repository. */
export async function mergeSkill(git: Git, source: Git, { before, theirs, ours }: Sides): Promise<Merged> {
  const files = new Map(ours);
  const kept: string[] = [];
  // Deletions come first, as they may make room: a file can have become a folder.
  const paths = unique([...[...before.keys()].filter((path) => !theirs.has(path)), ...theirs.keys()]);
  for (const path of paths) {
    const [old, offered, own] = [before.get(path), theirs.get(path), ours.get(path)];
    if (sameEntry(old, offered) || sameEntry(own, offered)) continue;
    if (!offered && own?.id === old?.id) {
      files.delete(path);
      continue;
    }
    const hasRoom = own !== undefined || ![...files.keys()].some((other) => clash(path, other));
    const merged = offered && hasRoom && (await combine(git, source, offered, old, own));
    if (merged) files.set(path, merged);
    else kept.push(path);
  }
  return { files, kept: kept.sort() };
}
