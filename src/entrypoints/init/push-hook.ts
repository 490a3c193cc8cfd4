import { existsSync, lstatSync } from 'node:fs';
import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import { Git } from '../../platform/git/git.js';
import type { InitFile } from './proposal.js';

const COMMAND = 'squad-tower hook pre-push "$@"';

const SCRIPT = `#!/bin/sh
command -v squad-tower >/dev/null && exec ${COMMAND}
echo "squad-tower is not on your PATH, so this push was not checked." >&2
`;

/** A hook that exists is another program's, in any language, so it is never edited. */
export async function installPushHook(root: string, dryRun = false): Promise<InitFile> {
  if (!existsSync(join(root, '.git'))) {
    return { path: '.git/hooks/pre-push', status: 'skipped', reason: 'this is not a git clone' };
  }
  const top = await realpath(root);
  const asked = ['rev-parse', '--path-format=absolute', '--git-common-dir', '--git-path', 'hooks'];
  const [gitFolder = '', hooks = ''] = await new Git(top).lines(asked);
  const file = join(hooks, 'pre-push');
  const path = relative(top, file).replaceAll(sep, '/');
  if (lstatSync(file, { throwIfNoEntry: false })) {
    const isOurs = existsSync(file) && (await readFile(file, 'utf8')).includes('squad-tower hook pre-push');
    const advice = `it is your own; to check pushes, have it pass its input to \`${COMMAND}\``;
    return { path, status: 'kept', reason: isOurs ? 'it names squad-tower already' : advice };
  }
  if ([top, gitFolder].every((folder) => relative(folder, file).startsWith('..'))) {
    const reason = `core.hooksPath may serve other repositories too; to check pushes, run \`${COMMAND}\` there`;
    return { path, status: 'skipped', reason };
  }
  if (!dryRun) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, SCRIPT, { flag: 'wx', mode: 0o755 });
  }
  return { path, status: dryRun ? 'planned' : 'created', reason: 'a check before each push from this clone' };
}
