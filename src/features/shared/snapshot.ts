import type { ScannedChange, ScanResult } from '../../analysis/changes/types.js';
import type { TeamSource } from '../../analysis/lanes/change-team.js';
import type { Settings } from '../../platform/config/settings.js';
import type { Issue, Pull, Repository } from '../../platform/forge/model.js';
import type { Branch } from '../../platform/git/mirror.js';
import type { Team } from '../../platform/squad/team.js';

export interface OpenPull extends Pull {
  /** The issues of this repository that its body closes. */
  closes: number[];
  teams: Team[];
  /** Where its team comes from. It stays the issue or branch when the labels merely agree, as ours do. */
  teamOrigin: TeamSource | null;
  /** `undefined` when it shares no history with its base. */
  change: ScannedChange | undefined;
  /** An issue that may decide its team could not be read, so `teams` holds only those of its labels. */
  teamUnknown?: boolean;
}

/** What every rule may know about a repository. */
export interface Snapshot {
  now: Date;
  repository: Repository;
  /** The default branch's tip, from which the settings come. */
  baseSha: string;
  settings: Settings;
  branches: Branch[];
  /** Open issues, without pull requests. */
  issues: Issue[];
  pulls: OpenPull[];
  /** Open pull requests that are not in `pulls`, because git does not have their head or base. */
  unread?: Pull[];
  scan: ScanResult;
  /** Where results are remembered from one run to the next. */
  cacheFolder?: string;
}
