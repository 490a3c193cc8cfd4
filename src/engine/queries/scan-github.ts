import type { Examination } from '../../analysis/assessment/examine.js';
import type { Pull } from '../../platform/forge/model.js';
import { sourcesOf, type Target, withRepository } from '../open-forge.js';
import { readSnapshot } from '../read-snapshot.js';
import { refuseUnread } from './snapshot.js';

export interface ScanGitHubOptions extends Target {
  base?: string;
  branches?: (ref: string) => boolean;
  onProgress?: (step: string) => void;
}

/** The scan of a repository's open pull requests. */
export function withGitHubScan<T>(
  { base, branches, onProgress, ...target }: ScanGitHubOptions,
  use: (examination: Examination) => Promise<T>,
): Promise<T> {
  const include = (pull: Pull): boolean => (!base || pull.baseRef === base) && (branches?.(pull.head.ref) ?? true);
  return withRepository(target, async (open) => {
    const { snapshot, unread } = await readSnapshot(open, sourcesOf(open, target), { base, include, onProgress });
    refuseUnread(unread);
    return use(snapshot.assessment);
  });
}
