import type { Assessment } from '../../analysis/assessment/assessment.js';
import type { DeepOptions } from '../../analysis/assessment/deep.js';
import type { Examination } from '../../analysis/assessment/examine.js';
import { branchName } from '../../platform/git/refs.js';
import type { Home } from '../../util/environment.js';
import { assessAsAsked } from './assess.js';
import { targetNamed } from './github-target.js';

interface ScanQuestion {
  target?: string;
  repo?: string;
  base?: string;
  branches?: string[];
  /** Given, even empty, to look for breakages. */
  deep?: DeepOptions;
  worktrees?: boolean;
  onProgress: (step: string) => void;
  onNote: (message: string) => void;
}

/** Lends the examination while git can still be asked about its commits. */
export async function withScan<T>(
  home: Home,
  question: ScanQuestion,
  use: (examination: Examination) => Promise<T>,
): Promise<T> {
  const { cwd, cacheFolder } = home;
  const { target, repo, worktrees, onProgress, onNote } = question;
  const branches = question.branches && (await import('./branch-filter.js')).branchFilter(question.branches);
  const options = { cacheFolder, base: question.base, branches, onProgress };
  if (repo === undefined)
    return (await import('./scan-git.js')).withGitScan({ ...options, target, worktrees, cwd, onNote }, use);
  const { withGitHubScan } = await import('./scan-github.js');
  return withGitHubScan(
    { ...options, ...targetNamed(home, repo), base: question.base && branchName(question.base) },
    use,
  );
}

export function askScan(home: Home, question: ScanQuestion): Promise<Assessment> {
  const { deep, onProgress } = question;
  return withScan(home, { ...question, worktrees: true }, (examination) =>
    assessAsAsked(examination, deep && { ...deep, onProgress }),
  );
}
