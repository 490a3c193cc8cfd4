import type { ScanResult } from '../../analysis/changes/types.js';
import type { Pull } from '../../platform/forge/model.js';
import { type Target, withRepository } from '../open-forge.js';
import { readSnapshot } from '../read-snapshot.js';
import { refuseUnread } from './snapshot.js';

export interface ScanGitHubOptions extends Target {
  base?: string;
  branches?: (ref: string) => boolean;
  onProgress?: (step: string) => void;
}

/** The scan of a repository's open pull requests. */
export function scanGitHub({ base, branches, onProgress, ...target }: ScanGitHubOptions): Promise<ScanResult> {
  const include = (pull: Pull): boolean => (!base || pull.baseRef === base) && (branches?.(pull.head.ref) ?? true);
  return withRepository(target, async (open) => {
    const { scan, unread } = await readSnapshot(open, { base, include, onProgress });
    refuseUnread(unread);
    return scan;
  });
}
