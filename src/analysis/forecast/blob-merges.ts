import { basename } from 'node:path';
import { answered } from './batches.js';
import type { Table } from './memory.js';
import type { MergeSession } from './merge-session.js';
import type { Workspace } from './workspace.js';

/** The three blobs of a file that both sides of a merge edit. */
export interface Versions {
  ancestor: string;
  ours: string;
  theirs: string;
}

export const FILES_PER_MERGE = 2000;

function keyOf({ ancestor, ours, theirs }: Versions): string {
  return ancestor + ours + theirs;
}

/** The result when at most one side has anything to add. */
export function uncontested({ ancestor, ours, theirs }: Versions): string | undefined {
  if (ours === ancestor) return theirs;
  return theirs === ancestor || theirs === ours ? ours : undefined;
}

/** Lays the files out in three made-up commits, so that a single real merge judges each of them. */
export function sideBySide(workspace: Workspace, files: readonly Versions[]): [ours: string, theirs: string] {
  // A name that no other repository has makes git write the merged tree here, where it can be read without git.
  const stamp = [basename(workspace.folder), answered(files[0]).ancestor] as const;
  function commit(side: keyof Versions, parents: string[]): string {
    const blobs = files.map((file) => file[side]);
    return workspace.commit(workspace.numberedTree(blobs, [stamp]), parents);
  }
  const ancestor = commit('ancestor', []);
  workspace.onMerge?.(files.length - 1);
  return [commit('ours', [ancestor]), commit('theirs', [ancestor])];
}

/** Has git merge single files. Of an earlier run's result only the id is known, so it is made again when needed. */
export class BlobMerges {
  private readonly recipes = new Map<string, Versions>();
  /** Blobs that exist or have a recipe. A later recipe for one of these could go round in a circle. */
  private readonly accounted = new Set<string>();

  constructor(
    private readonly workspace: Workspace,
    private readonly session: MergeSession,
    private readonly results: Table<string | null>,
  ) {}

  /** The merged blob, `null` for a conflict, or `undefined` until it has been merged. */
  known(file: Versions): string | null | undefined {
    const result = uncontested(file) ?? this.results.get(keyOf(file));
    this.accounted.add(file.ancestor).add(file.ours).add(file.theirs);
    if (result && !this.accounted.has(result)) {
      this.accounted.add(result);
      this.recipes.set(result, file);
    }
    return result;
  }

  /** Afterwards each of the files is `known`. */
  async merge(files: readonly Versions[]): Promise<void> {
    const unknown = files.filter((file) => this.known(file) === undefined);
    await this.restore(unknown.map((file) => file.ours));
    await this.run(unknown);
  }

  /** Makes sure that git can read these blobs. */
  async restore(blobs: readonly string[]): Promise<void> {
    const files = blobs.flatMap((blob) => this.recipes.get(blob) ?? []);
    if (files.length === 0) return;
    await this.restore(files.map((file) => file.ours));
    await this.run(files);
  }

  private async run(files: readonly Versions[]): Promise<void> {
    const distinct = [...new Map(files.map((file) => [keyOf(file), file])).values()];
    for (let start = 0; start < distinct.length; start += FILES_PER_MERGE) {
      const batch = distinct.slice(start, start + FILES_PER_MERGE);
      const merge = await this.session.merge(...sideBySide(this.workspace, batch));
      const blobs = this.workspace.readTree(answered(merge.tree || undefined));
      const conflicts = new Set(merge.conflicts.map(Number));
      for (const [index, file] of batch.entries()) {
        const blob = answered(blobs[index]);
        this.results.set(keyOf(file), conflicts.has(index) ? null : blob);
        this.accounted.add(blob);
        this.recipes.delete(blob);
      }
    }
  }
}
