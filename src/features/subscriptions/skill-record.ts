import { z } from 'zod';
import { parseJson, readDataFile } from '../../platform/data-files/data-file.js';
import { asRepoName } from '../../platform/forge/repo-name.js';
import type { Git } from '../../platform/git/git.js';
import { commitFiles } from '../../platform/git/objects.js';
import { UsageError } from '../../util/errors.js';
import type { Files } from '../../util/files.js';
import { describeProblem } from '../../util/problem.js';
import { isSafePath, RECORD_FILE } from './skill-files.js';

/** Loose, so that an update keeps what a later release has added. */
const recordSchema = z.looseObject({
  version: z.literal(1, 'this release reads version 1 only: update Squad Tower'),
  /** `owner/name`. `null` when the source is not on GitHub. */
  repository: z
    .string()
    .refine((text) => asRepoName(text) !== undefined, 'write OWNER/NAME')
    .nullable(),
  /** Only for a source on another server. */
  url: z.string().optional(),
  /** Only for a folder: its name among the known squads and catalogues. */
  squad: z.string().optional(),
  path: z.string().refine(isSafePath, "give a skill's folder, such as .squad/skills/NAME"),
  /** `null` when the source was a plain folder. */
  commit: z
    .string()
    .regex(/^(?:[\da-f]{40}|[\da-f]{64})$/, 'give a whole commit id')
    .nullable(),
});

/** Where a copied skill came from. Each skill has its own file, so that two updates never conflict. */
export type SkillRecord = z.infer<typeof recordSchema>;

export function recordText(record: SkillRecord): string {
  return `${JSON.stringify(record, null, 2)}\n`;
}

export function readRecord(git: Git, commit: string, folder: string): Promise<SkillRecord | undefined> {
  return recordIn(commitFiles(git, commit), folder);
}

export async function recordIn(files: Files, folder: string): Promise<SkillRecord | undefined> {
  const file = await readDataFile(files, `${folder}/${RECORD_FILE}`, parseJson, recordSchema);
  const [problem] = file?.problems ?? [];
  if (problem) throw new UsageError(describeProblem(problem));
  return file?.value;
}
