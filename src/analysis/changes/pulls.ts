import type { Settings } from '../../platform/config/settings.js';
import type { Issue, Pull, Repository } from '../../platform/forge/model.js';
import type { Team } from '../../platform/squad/team.js';
import type { TeamSource } from '../lanes/change-team.js';
import type { MergedWork } from './merged-issues.js';

/** An open pull request, with what its labels, body and branch say about it. */
export interface TeamPull extends Pull {
  /** The name of its change, which is unique although forks may repeat a branch's. */
  ref: string;
  /** The issues of this repository that its body closes. */
  closes: number[];
  teams: Team[];
  /** Where its team comes from. It stays the issue or branch when the labels merely agree, as ours do. */
  teamOrigin: TeamSource | null;
  /** The teams that its issue or branch names, whatever its labels say. */
  teamsWithoutLabels?: Team[];
  /** An issue that may decide its team could not be read, so `teams` holds only those of its labels. */
  teamUnknown?: boolean;
  /** The open pull request whose branch is its base. */
  stackedOn?: number;
  /** It is from a long-lived branch, such as `dev`, and so carries the work of every team. */
  isRelease?: boolean;
}

/** What is open in a repository on its forge. */
export interface OpenWork {
  now: Date;
  repository: Repository;
  settings: Settings;
  /** Open issues, without pull requests. */
  issues: Issue[];
  pulls: TeamPull[];
  /** The open issues that a merge into a long-lived branch has finished. */
  merged?: ReadonlyMap<number, MergedWork[]>;
}
