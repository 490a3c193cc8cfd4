import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { claimFirst } from '../../../src/analysis/claims/ask.js';
import { Git } from '../../../src/platform/git/git.js';
import { cliPath } from '../../support/cli.js';
import { TestRepository } from '../../support/repository.js';
import { scratchFolder } from '../../support/scratch.js';

export const ADVISORY = { '.github/squad-tower.yml': 'lanes: { mode: advisory }' };

/** Two teams, with a branch of `ui` checked out. */
export function shop(files = {}) {
  const workstreams = ['ui', 'api'].map((name) => ({ name, labelFilter: `team:${name}`, folderScope: [name] }));
  const repository = TestRepository.create(scratchFolder(), {
    '.squad/workstreams.json': JSON.stringify({ workstreams }),
    'ui/a.ts': 'a\n',
    'api/b.ts': 'b\n',
    ...files,
  });
  repository.git('checkout', '-q', '-b', 'ui/work');
  return repository;
}

export function worktreeOf(repository: TestRepository) {
  const folder = join(scratchFolder(), 'second');
  repository.git('worktree', 'add', '-q', '--detach', folder);
  return folder;
}

export function claim(folder: string, holder: string, ...paths: string[]) {
  return claimFirst(new Git(folder), [{ paths }], { env: {}, as: holder });
}

/** A folder in which `squad-tower` is the built command. */
export function installed() {
  const folder = scratchFolder({ 'squad-tower': `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n` });
  chmodSync(join(folder, 'squad-tower'), 0o755);
  return folder;
}
