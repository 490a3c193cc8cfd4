import { unique } from '../../util/collections.js';
import type { Problem } from '../../util/problem.js';
import type { Git } from '../../platform/git/git.js';
import { SETTINGS_FILE } from './settings.js';
import { TASKS_FOLDER } from './task.js';

interface Shared {
  branch: string;
  tip: string | null;
  files: readonly string[];
}

/** A busy worker reads the queue for every task; the clone changes far less often. */
const LOOK_AGAIN_MS = 30_000;
const LOG_NAMES = ['log', '-z', '--name-only', '--no-renames', '--no-show-signature', '--format='];

/** Files such as `.gitkeep` and `README.md` are not meant as tasks. */
export function isMeantAsTask(file: string): boolean {
  return !/\/(\.[^/]*|readme(\.\w+)?)$/i.test(file);
}

/** Finds what the user's clone holds and no worker can see. */
export function unsharedFinder(clone: Git, root: string, queue: Git): (shared: Shared) => Promise<Problem[]> {
  let last: { at: number; problems: Problem[] } | undefined;
  return async (shared) => {
    if (!last || Date.now() - last.at > LOOK_AGAIN_MS) {
      last = { at: Date.now(), problems: await findUnshared(clone, root, queue, shared) };
    }
    return last.problems;
  };
}

async function findUnshared(clone: Git, root: string, queue: Git, { branch, tip, files }: Shared): Promise<Problem[]> {
  const ask = (...args: string[]): Promise<string[]> =>
    clone.fields(['-C', root, ...args, '--', `${TASKS_FOLDER}/`, SETTINGS_FILE]);
  const [present, changed, unpushed] = await Promise.all([
    ask('ls-files', '-z', '--cached', '--others'),
    ask('ls-files', '-z', '--modified'),
    ask(...LOG_NAMES, '--diff-filter=AM', '--branches', '--not', '--remotes'),
  ]);
  const onRemote = new Set(files);
  const absent = unique([...present, ...unpushed]).filter((file) => file !== SETTINGS_FILE && !onRemote.has(file));
  // A clone that is only behind still has the tasks that others have since deleted.
  const deleted =
    tip && absent.length > 0
      ? await queue.fields([...LOG_NAMES, '--diff-filter=D', tip, '--', `${TASKS_FOLDER}/`])
      : [];
  const whereIs = (file: string): string => (unpushed.includes(file) ? 'an unpushed commit' : 'this working tree');
  return [
    ...absent
      .filter((file) => isMeantAsTask(file) && !deleted.includes(file))
      .map((file) => ({
        file,
        message: `it is in ${whereIs(file)} but not on the remote's ${branch}, so no worker sees it: push it there, or use \`tasks add\``,
      })),
    ...unique([...changed, ...unpushed])
      .filter((file) => !absent.includes(file))
      .map((file) => ({ file, message: `it was changed in ${whereIs(file)}, and only what is pushed counts` })),
  ].map((problem) => ({ severity: 'warning', ...problem }));
}
