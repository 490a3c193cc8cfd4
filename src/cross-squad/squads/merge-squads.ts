import { unique } from '../../util/collections.js';
import type { Problem } from '../../util/problem.js';
import { warning } from '../../util/problem.js';
import { sameName } from '../../util/text/words.js';
import { type Address, isFolder, remoteKey } from './address.js';
import type { KnownSquad } from './checkout.js';

/** Two checkouts are two squads even when they share a remote, as are two branches of one remote. */
export function samePlace(a: Address, b: Address): boolean {
  if (a.path !== undefined && b.path !== undefined) return a.path === b.path;
  if (a.a2a !== undefined && b.a2a !== undefined) return a.a2a === b.a2a;
  if (a.ref !== undefined && b.ref !== undefined && a.ref !== b.ref) return false;
  if (a.url !== undefined && b.url !== undefined) return remoteKey(a.url) === remoteKey(b.url);
  return a.repository !== undefined && b.repository !== undefined && sameName(a.repository, b.repository);
}

/** One name for a folder and for a remote is one squad, unless something says otherwise. */
function complementary(a: KnownSquad, b: KnownSquad): boolean {
  const clash = (['path', 'url', 'repository', 'a2a'] as const).some(
    (key) => a[key] !== undefined && b[key] !== undefined,
  );
  return sameName(a.name, b.name) && !clash;
}

function joined(first: KnownSquad, second: KnownSquad): KnownSquad {
  return {
    name: first.name,
    aliases: unique([...first.aliases, second.name, ...second.aliases]).filter((name) => !sameName(name, first.name)),
    path: first.path ?? second.path,
    url: first.url ?? second.url,
    a2a: first.a2a ?? second.a2a,
    ref: first.ref ?? second.ref,
    repository: (second.path === undefined ? undefined : second.repository) ?? first.repository ?? second.repository,
    description: first.description ?? second.description,
    capabilities: unique([...first.capabilities, ...second.capabilities]),
    sources: unique([...first.sources, ...second.sources]),
  };
}

/** A checkout that is not on this machine must not hide a remote that is known. */
function withoutLostCheckout(squad: KnownSquad): KnownSquad {
  const lost = squad.path !== undefined && squad.url !== undefined && !isFolder(squad.path);
  return lost ? { ...squad, path: undefined } : squad;
}

/** Keeps the order, and the first name that each squad was given. */
export function mergeSquads(all: readonly KnownSquad[]): { squads: KnownSquad[]; problems: Problem[] } {
  const squads: KnownSquad[] = [];
  const problems: Problem[] = [];
  for (const squad of all) {
    const twin = squads.find((other) => samePlace(other, squad)) ?? squads.find((other) => complementary(other, squad));
    if (twin) {
      squads[squads.indexOf(twin)] = joined(twin, squad);
      continue;
    }
    const namesake = squads.find((other) => sameName(other.name, squad.name));
    if (namesake) {
      const message = `"${squad.name}" already names another squad in ${namesake.sources[0]}: name this one by its address`;
      problems.push(warning(squad.sources[0] ?? squad.name, message));
    }
    squads.push(squad);
  }
  return { squads: squads.map(withoutLostCheckout), problems };
}
