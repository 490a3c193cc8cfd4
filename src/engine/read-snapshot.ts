import { LRUCache } from 'lru-cache';
import { withPathlessShown } from '../analysis/changes/pathless.js';
import { assess } from '../analysis/changes/scan.js';
import type { ScanResult } from '../analysis/changes/types.js';
import type { Snapshot } from '../features/shared/snapshot.js';
import { loadSettings, SETTINGS_FILES, type Settings } from '../platform/config/settings.js';
import type { Pull } from '../platform/forge/model.js';
import { type Mirror } from '../platform/git/mirror.js';
import { commitFiles, listTree } from '../platform/git/objects.js';
import { SQUAD_FOLDERS } from '../platform/squad/squad-folder.js';
import { UsageError } from '../util/errors.js';
import { errorsIn } from '../util/problem.js';
import type { OpenRepository } from './open-forge.js';
import { dropClosedHeads, fetchHeads, type OnFailure, readPullTeams } from './read-pulls.js';

export interface SnapshotOptions {
  /** The branch that the landing order is for. Default: the default branch. */
  base?: string;
  include?: (pull: Pull) => boolean;
  /** A check is waiting: leave out the warnings about scopes, which no rule reads, and the mirror's tidying. */
  hurried?: boolean;
  /** Default: a pull request that cannot be read ends the reading. */
  onFailure?: OnFailure;
  onProgress?: (step: string) => void;
}

export interface Reading {
  snapshot: Snapshot;
  /** As `--json` gives it. The snapshot's is worded for people. */
  scan: ScanResult;
  /** Pull requests left out because git does not have their head or base yet. */
  unread: number[];
  /** GitHub's listing and git disagree about a head, so one of them is about to change. */
  lagging: boolean;
}

/** By mirror and commit, so that a server reads the files again only after a push to the default branch. */
const knownSettings = new LRUCache<string, Settings>({ max: 500 });

async function settingsAt({ git }: Mirror, commit: string): Promise<Settings> {
  const key = `${git.folder} ${commit}`;
  const settings = knownSettings.get(key) ?? (await loadSettings(commitFiles(git, commit)));
  // A problem may be a read that failed, which the next run must try again.
  if (errorsIn(settings.problems).length === 0) knownSettings.set(key, settings);
  return settings;
}

/** Whether the default branch has Squad's files or our configuration. Any other repository hears nothing. */
export async function usesSquad({ mirror, repository }: OpenRepository): Promise<boolean> {
  const base = (await mirror.branches()).find(({ name }) => name === repository.defaultBranch);
  if (!base) return false;
  if (knownSettings.get(`${mirror.git.folder} ${base.sha}`)?.present) return true;
  return (await listTree(mirror.git, base.sha, [...SQUAD_FOLDERS, ...SETTINGS_FILES], [])).length > 0;
}

export async function readSnapshot(
  { forge, repository, mirror, cacheFolder }: OpenRepository,
  options: SnapshotOptions = {},
): Promise<Reading> {
  const { base = repository.defaultBranch, include = () => true, hurried = false, onFailure, onProgress } = options;
  const [branches, listed, openItems] = await Promise.all([
    mirror.branches(),
    forge.changes.open(),
    forge.issues.open(),
  ]);
  const tips = new Map(branches.map(({ name, sha }) => [name, sha]));
  const baseSha = tips.get(repository.defaultBranch);
  if (baseSha === undefined) throw new UsageError(`${repository.fullName} has no commits yet`);
  if (!tips.has(base)) throw new UsageError(`${repository.fullName} has no branch "${base}"`);

  const settings = await settingsAt(mirror, baseSha);
  const wanted = listed.filter(include);
  const missing = await fetchHeads(mirror, wanted, onFailure);
  if (!hurried) await dropClosedHeads(mirror, listed);
  const isReadable = ({ head, baseRef }: Pull): boolean => !missing.has(head.sha) && tips.has(baseRef);
  const pulls = await readPullTeams(forge, wanted.filter(isReadable), openItems, settings, onFailure);
  const unread = wanted.filter((pull) => !isReadable(pull));
  const candidates = pulls.map(({ candidate }) => candidate);
  const scan = await assess({
    git: mirror.git,
    repository: repository.fullName,
    base,
    tips,
    settings,
    candidates,
    cacheFolder,
    checkScopes: !hurried,
    onProgress,
  });
  const shown = withPathlessShown(scan);
  const changes = new Map(shown.changes.map((change) => [change.ref, change]));
  return {
    snapshot: {
      now: new Date(),
      repository,
      baseSha,
      settings,
      branches,
      issues: openItems.filter(({ isPull }) => !isPull),
      pulls: pulls.map(({ candidate, ...pull }) => ({ ...pull, change: changes.get(candidate.ref) })),
      unread,
      scan: shown,
      cacheFolder,
    },
    scan,
    unread: unread.map(({ number }) => number),
    lagging: wanted.some(({ fromFork, head }) => !fromFork && tips.has(head.ref) && tips.get(head.ref) !== head.sha),
  };
}
