import type { Files } from '../../util/files.js';
import type { Settings } from '../../platform/config/settings.js';

/** What `init` knows of a repository. */
export interface Survey {
  files: Files;
  paths: readonly string[];
  settings: Settings;
}

export interface ProposedLane {
  name: string;
  /** Something refers to the team by this name already, so it is not respelled. */
  exact?: boolean;
  folders: string[];
}

/** A file that `init` would like to exist, or the reason why it offers none. */
export type Proposal = { path: string; content: string; purpose: string } | { path: string; skipped: string };

export interface InitFile {
  path: string;
  status: 'created' | 'updated' | 'planned' | 'kept' | 'skipped';
  reason: string;
}
