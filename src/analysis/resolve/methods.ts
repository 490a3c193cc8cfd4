import { posix } from 'node:path';
import type { Config } from '../../platform/config/schema.js';
import { isLockFile } from '../lanes/lanes.js';
import { scopeTest } from '../lanes/scope.js';

export type Format = 'JSON' | 'YAML';

/** How a file may be merged where its lines conflict, other than by `merge=union`. */
export interface Methods {
  format?: Format;
  additions: boolean;
}

const REGENERATED_BY = new Map(
  Object.entries({
    'package-lock.json': 'npm install',
    'npm-shrinkwrap.json': 'npm install',
    'pnpm-lock.yaml': 'pnpm install',
    'yarn.lock': 'yarn install',
    'bun.lock': 'bun install',
    'bun.lockb': 'bun install',
    'deno.lock': 'deno install',
    'Cargo.lock': 'cargo update --workspace',
    'go.sum': 'go mod tidy',
    'go.work.sum': 'go work sync',
    'poetry.lock': 'poetry lock',
    'uv.lock': 'uv lock',
    'pdm.lock': 'pdm lock',
    'Pipfile.lock': 'pipenv lock',
    'Gemfile.lock': 'bundle install',
    'composer.lock': 'composer update --minimal-changes',
    'packages.lock.json': 'dotnet restore --force-evaluate',
    'gradle.lockfile': 'gradle dependencies --write-locks',
    'Package.resolved': 'swift package resolve',
    'Podfile.lock': 'pod install',
    'pubspec.lock': 'dart pub get',
    'mix.lock': 'mix deps.get',
    'flake.lock': 'nix flake lock',
    '.terraform.lock.hcl': 'terraform providers lock',
  }),
);

/** The command that writes this lock file, if it is one that we know. */
export function regeneratedBy(path: string): string | undefined {
  return REGENERATED_BY.get(posix.basename(path));
}

function formatOf(path: string): Format | undefined {
  if (/\.jsonc?$/i.test(path)) return 'JSON';
  return /\.ya?ml$/i.test(path) ? 'YAML' : undefined;
}

/** `undefined` for a path that has none. A lock file never has: its entries depend on each other. */
export function methodsUnder({ update }: Config): (path: string) => Methods | undefined {
  const keepsBoth = scopeTest(update.keepBoth);
  return (path) => {
    const methods = { format: formatOf(path), additions: keepsBoth(path) };
    return (methods.format || methods.additions) && !isLockFile(path) ? methods : undefined;
  };
}
