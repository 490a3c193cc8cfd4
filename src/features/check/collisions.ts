import { hasLabel } from '../../platform/forge/labels.js';
import { OVERRIDE_LABEL } from '../../analysis/lanes/override.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import type { ScannedPair } from '../../analysis/changes/types.js';
import { gatesOf } from './gates.js';

/** A pair, seen from one of its pull requests. */
export interface Collision {
  pull: OpenPull;
  other: OpenPull;
  pair: ScannedPair;
  /** The conflicts that someone must resolve by hand. */
  conflicts: string[];
  first: OpenPull;
}

const known = new WeakMap<Snapshot, Map<number, Collision[]>>();

/** Each pull request's collisions, by its number. */
export function collisionsOf(snapshot: Snapshot): ReadonlyMap<number, readonly Collision[]> {
  const collisions = known.get(snapshot) ?? findCollisions(snapshot);
  known.set(snapshot, collisions);
  return collisions;
}

function findCollisions({ pulls, scan, settings }: Snapshot): Map<number, Collision[]> {
  const places = new Map(scan.landingOrder.map((ref, place) => [ref as string | undefined, place]));
  const place = (pull: OpenPull): number => places.get(pull.change?.ref) ?? places.size;
  const behind = (pull: OpenPull): number => Math.sign(pull.change?.baseConflicts.length ?? 0);
  const held = (pull: OpenPull): number =>
    Number(
      Boolean(pull.change?.outOfLane.length) &&
        gatesOf(pull, settings.config).mode === 'enforce' &&
        !hasLabel(pull, OVERRIDE_LABEL),
    );
  // A draft, or one that is out of lane, cannot land, whatever its place in the order.
  const precedence = (a: OpenPull, b: OpenPull): number =>
    Number(a.draft) - Number(b.draft) ||
    held(a) - held(b) ||
    place(a) - place(b) ||
    behind(a) - behind(b) ||
    a.number - b.number;
  const sides = pulls.toSorted(precedence).map((pull, rank) => ({ pull, rank, collisions: [] as Collision[] }));
  const byRef = new Map(sides.map((side) => [side.pull.change?.ref, side]));

  for (const pair of scan.pairs) {
    const a = byRef.get(pair.a);
    const b = byRef.get(pair.b);
    if (!a || !b) continue;
    const conflicts = pair.conflicts.filter((path) => !pair.unionResolves.includes(path));
    const first = a.rank < b.rank ? a.pull : b.pull;
    a.collisions.push({ pull: a.pull, other: b.pull, pair, conflicts, first });
    b.collisions.push({ pull: b.pull, other: a.pull, pair, conflicts, first });
  }
  return new Map(
    sides
      .filter(({ collisions }) => collisions.length > 0)
      .map(({ pull, collisions }) => [pull.number, collisions.sort((x, y) => x.other.number - y.other.number)]),
  );
}
