import type { RealConflict, Rules, Tip } from '../../analysis/resolve/merge.js';
import type { Effect, PushEffect } from '../../platform/forge/effects.js';
import { HEADS } from '../../platform/git/refs.js';
import { bullets, code, paragraphs, plain } from '../../util/text/markdown.js';
import { count } from '../../util/text/words.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';

export interface Tips {
  branch: Tip;
  base: Tip;
}

/** The two branches as git has them, which may be ahead of GitHub's listing, or why we may not push. */
export function tipsOf(pull: OpenPull, { branches, repository }: Snapshot): Tips | 'fork' | 'default' | 'gone' {
  if (pull.fromFork) return 'fork';
  if (pull.head.ref === repository.defaultBranch) return 'default';
  const [branch, base] = [pull.head.ref, pull.baseRef].map((ref) => branches.find(({ name }) => name === ref));
  return branch && base ? { branch, base } : 'gone';
}

export function rulesOf({ settings, branches }: Snapshot): Rules {
  return { config: settings.config, others: branches.map(({ sha }) => sha) };
}

/** The commit's first parent is the leased tip, so the push is a fast-forward or nothing. */
export function updatePush(
  pull: OpenPull,
  { branch, base }: Tips,
  commit: string,
  ifRefused: (reason: string) => Effect[],
): PushEffect {
  return {
    kind: 'push',
    number: pull.number,
    summary: `merge ${base.name} into ${branch.name}`,
    updates: [{ ref: `${HEADS}${branch.name}`, from: branch.sha, to: commit }],
    ifRefused,
  };
}

export function conflictsText({ base: { name } }: Tips, conflicts: readonly RealConflict[]): string {
  const base = code(name);
  if (conflicts.length === 0) return `Nothing was changed: git cannot merge ${base} unaided. Merge it in a clone.`;
  return paragraphs(
    `Nothing was changed: merging ${base} leaves ${count(conflicts.length, 'problem')} that Squad Tower cannot resolve.`,
    bullets(
      conflicts.map(({ path, reason }) => `${code(path)}: ${plain(reason)}`),
      50,
    ),
    `Merge ${base} in a clone, resolve these and push.`,
  );
}

export function refusalText({ branch, base }: Tips, reason: string): string {
  return paragraphs(
    `${code(base.name)} merges into ${code(branch.name)}, but the push was refused and nothing was changed: ${plain(reason.replaceAll('`', ''))}`,
    'Merge the base in a clone and push it yourself, or allow the push and send `/tower update`. Squad Tower needs `contents: write` and a branch whose rules let it push, and may be refused a merge that changes workflow files.',
  );
}
