import { branchName } from '../../platform/git/refs.js';
import type { Home } from '../../util/environment.js';
import type { ScanResult } from '../../analysis/changes/types.js';
import { targetNamed } from './github-target.js';

interface ScanQuestion {
  target?: string;
  repo?: string;
  base?: string;
  branches?: string[];
  onProgress: (step: string) => void;
  onNote: (message: string) => void;
}

export async function askScan(home: Home, question: ScanQuestion): Promise<ScanResult> {
  const { cwd, cacheFolder } = home;
  const { target, repo, onProgress, onNote } = question;
  const branches = question.branches && (await import('./branch-filter.js')).branchFilter(question.branches);
  const options = { cacheFolder, base: question.base, branches, onProgress };
  if (repo === undefined) return (await import('./scan-git.js')).scanGit({ ...options, target, cwd, onNote });
  const { scanGitHub } = await import('./scan-github.js');
  return scanGitHub({ ...options, ...targetNamed(home, repo), base: question.base && branchName(question.base) });
}
