import type { Examination } from '../../analysis/assessment/examine.js';
import { emptyAmong } from '../../analysis/branches/empty.js';
import { dormantTest } from '../../analysis/changes/dormant.js';
import type { LeftOut } from '../../analysis/changes/facts.js';
import type { Candidate } from '../../analysis/changes/scan.js';
import type { Settings } from '../../platform/config/settings.js';
import { Git } from '../../platform/git/git.js';
import { commitFiles, readCommits } from '../../platform/git/objects.js';
import { type GitRepository, type OpenOptions, withGitRepository } from '../../platform/git/open-repository.js';
import { type WorkingBranch, withWorktrees } from '../../platform/git/worktrees.js';
import { folderFiles } from '../../util/files.js';
import { refuseErrors } from '../../util/problem.js';
import { claimsLastSeen, claimsNow } from './claims-in-view.js';

export interface ScanGitOptions extends OpenOptions {
  /** A path or a URL. Default: the repository around `cwd`. */
  target?: string;
  branches?: (ref: string) => boolean;
  /** The kinds of branch to set aside, so that their merges are not waited for. */
  leaveOut?: readonly (keyof LeftOut)[];
  /** Count what other worktrees have not committed. Not for a command that pushes what it scans. */
  worktrees?: boolean;
  /** Ask the remote for the claims. */
  currentClaims?: boolean;
}

/** Scans with git alone: every branch is a change, and only its name can tell its team. */
export function withGitScan<T>(options: ScanGitOptions, use: (examination: Examination) => Promise<T>): Promise<T> {
  const { target, branches: isWanted = () => true, cacheFolder, onNote, onProgress } = options;
  // These take as long to load as git takes to list the branches, so the two go side by side.
  const loading = Promise.all([
    import('../../analysis/changes/scan.js'),
    import('../../analysis/assessment/examine.js'),
    import('../../analysis/lanes/change-team.js'),
    import('../../platform/config/settings.js'),
    import('../../analysis/changes/long-lived.js'),
    import('../../analysis/forecast/workspace.js'),
  ]);
  return withGitRepository(target, options, async (repository) => {
    const { git, name, base, baseSha, workingTree } = repository;
    const [settings, branches, claims, baseCommits] = await Promise.all([
      settingsOf(repository, onNote),
      options.worktrees ? withWorktrees(repository, onNote) : (repository.branches as WorkingBranch[]),
      options.currentClaims ? claimsNow(workingTree, onNote).then((now) => now.claims) : claimsLastSeen(workingTree),
      readCommits(git, [baseSha]),
    ]);
    const [{ scanChanges }, { examine }, { findTeams }, , { longLivedTest }, { withWorkspace }] = await loading;
    const isLongLived = longLivedTest(settings.config, base);
    const isDormant = dormantTest(
      [...repository.branches, ...baseCommits.values()].map((it) => new Date(it.committedAt)),
    );
    const wanted = branches.filter((branch) => isWanted(branch.name));
    const dormant = new Set(wanted.filter((it) => !it.uncommitted && isDormant(it.committedAt)).map((it) => it.name));
    const leftOut: LeftOut = { dormant: [], longLived: [] };
    function isKept({ name: ref }: WorkingBranch): boolean {
      const applies = { longLived: isLongLived(ref), dormant: dormant.has(ref) };
      const reason = options.leaveOut?.find((kind) => applies[kind]);
      if (reason) leftOut[reason].push(ref);
      return !reason;
    }
    const candidates = wanted.filter(isKept).map(({ name: ref, sha }): Candidate => {
      const { teams, source } = findTeams(settings.teams, { branch: ref }, () => undefined);
      return { ref, sha, base, pull: null, teams, teamSource: source };
    });
    const tips = new Map([[base, baseSha]]);
    // One workspace for all the steps, which need many of the same merges.
    return withWorkspace(git, async () => {
      const scan = await scanChanges({
        git,
        repository: name,
        base,
        tips,
        settings,
        candidates,
        cacheFolder,
        onProgress,
      });
      const empty = await emptyAmong(git, baseSha, scan.changes, workingTree ? new Git(workingTree) : undefined);
      const uncommitted = new Map(branches.map((branch) => [branch.name, branch.uncommitted]));
      for (const change of scan.changes) {
        change.uncommitted = uncommitted.get(change.ref);
        change.empty = empty.has(change.ref);
        change.dormant = dormant.has(change.ref);
        change.longLived = isLongLived(change.ref);
      }
      if (options.leaveOut?.length) scan.leftOut = leftOut;
      return use(await examine(scan, { git, tips, settings, claims, cacheFolder }));
    });
  });
}

/** The base's settings or, while it has no teams, the working tree's, so that they can be tried before a commit. */
export async function settingsOf(
  { git, base, baseSha, workingTree }: GitRepository,
  onNote?: (message: string) => void,
): Promise<Settings> {
  const { loadSettings } = await import('../../platform/config/settings.js');
  const committed = await loadSettings(commitFiles(git, baseSha));
  refuseErrors(committed.problems, `on ${base}`);
  if (committed.teams.length > 0 || workingTree === undefined) return committed;
  const drafted = await loadSettings(folderFiles(workingTree));
  refuseErrors(drafted.problems, 'in the working tree');
  if (drafted.teams.length === 0) return committed;
  onNote?.(`${base} has no teams yet, so those in the working tree are used. Commit them to ${base} to keep them.`);
  return drafted;
}
