import { addTo } from '../../../util/collections.js';
import type { CheckerError } from '../checker.js';

/** A migration that names those before it. */
export interface Revision {
  id: string;
  path: string;
  line: number | null;
  parents: string[];
  /** It starts a head of its own on purpose. */
  ownBranch: boolean;
}

/**
 * Extra heads are reported where the history forks and not where it ends, so that a fork which the base already has
 * stays the same error as its branches grow.
 */
export function graphErrors(unsorted: readonly Revision[], twoHeads: string): CheckerError[] {
  const revisions = unsorted.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const errors: CheckerError[] = [];
  const report = ({ path, line }: Revision, message: string, key = message): void => {
    errors.push({ path, line, message, key });
  };
  const byId = new Map<string, Revision>();
  const children = new Map<string, Revision[]>();
  for (const revision of revisions) {
    const twin = byId.get(revision.id);
    if (twin) {
      const message = `Revision \`${revision.id}\` is also defined in \`${twin.path}\`. Give one of them another id.`;
      report(revision, message, `twice ${revision.id}`);
      continue;
    }
    byId.set(revision.id, revision);
    for (const parent of revision.parents.length > 0 ? revision.parents : ['']) addTo(children, parent, revision);
  }

  for (const [parent, next] of children) {
    if (parent && !byId.has(parent))
      for (const child of next) report(child, `This migration follows \`${parent}\`, which does not exist.`);
    if (next.length < 2) continue;
    const branches = next
      .filter(({ ownBranch }) => !ownBranch)
      .map((first) => ({ first, ids: idsFrom(first, children) }));
    for (const [index, { first, ids }] of branches.entries())
      for (const other of branches.slice(0, index)) {
        if ([...ids].some((id) => other.ids.has(id))) continue;
        const fork = `\`${first.id}\` and \`${other.first.id}\` both ${parent ? `follow \`${parent}\`` : 'come first'}`;
        report(
          first,
          `${twoHeads}: ${fork}. Make one follow the other, or add a merge migration.`,
          `fork ${other.first.id}`,
        );
      }
  }
  return errors;
}

function idsFrom(first: Revision, children: ReadonlyMap<string, readonly Revision[]>): Set<string> {
  const ids = new Set([first.id]);
  for (const id of ids) for (const child of children.get(id) ?? []) ids.add(child.id);
  return ids;
}
