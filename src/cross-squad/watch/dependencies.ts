import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import type { Tree } from '../../platform/git/sparse.js';
import { limits } from '../../util/limits.js';
import { isOwnFile } from './scanner.js';

export interface Declared {
  path: string;
  package: string;
}

const SECTION = /^(.*dependencies|dependency-groups|require|require-dev)$/i;
const REQUIREMENT = /^\s*([a-z\d][\w.-]*)\s*(?:[[<>=!~;@#(]|$)/i;

function namesIn(section: unknown): string[] {
  if (Array.isArray(section)) return section.flatMap((line) => REQUIREMENT.exec(String(line))?.[1] ?? []);
  return Object.entries(section ?? {}).flatMap(([name, value]) => (Array.isArray(value) ? namesIn(value) : name));
}

/** These manifests all keep dependencies under such keys, at one depth or another. */
function sectionsIn(data: unknown): string[] {
  if (typeof data !== 'object' || data === null) return [];
  return Object.entries(data).flatMap(([key, value]) =>
    SECTION.test(key) && typeof value === 'object' ? namesIn(value) : sectionsIn(value),
  );
}

function captured(pattern: RegExp): (text: string) => string[] {
  return (text) => [...text.matchAll(pattern)].flatMap((match) => match[1] ?? []);
}

const READERS = new Map<string, (text: string) => string[]>([
  ['package.json', (text) => sectionsIn(JSON.parse(text))],
  ['composer.json', (text) => sectionsIn(JSON.parse(text))],
  ['Cargo.toml', (text) => sectionsIn(parseToml(text))],
  ['pyproject.toml', (text) => sectionsIn(parseToml(text))],
  ['requirements.txt', (text) => namesIn(text.split('\n'))],
  ['go.mod', captured(/^(?:require |[\t ]+)(\S+) v\S+\r?$/gm)],
  ['Gemfile', captured(/^[\t ]*gem ['"]([^'"\n]+)/gm)],
]);

/** The packages that a repository asks for by name, where its lock files also hold all that those bring along. */
export async function declaredDependencies(tree: Tree): Promise<Declared[]> {
  const paths = (await tree.list('')).filter((path) => isOwnFile(path) && READERS.has(posix.basename(path)));
  await tree.preload(paths);
  const declared: Declared[] = [];
  for (const path of paths) {
    try {
      const names = READERS.get(posix.basename(path))?.((await tree.read(path, limits.dataFileBytes)) ?? '') ?? [];
      declared.push(...names.map((name) => ({ path, package: name })));
    } catch {
      // Templates and test fixtures have manifests that do not parse. Advisories do not depend on these.
    }
  }
  return declared;
}
