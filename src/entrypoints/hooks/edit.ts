import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { realPath } from '../../features/who/paths.js';
import { groupBy, unique } from '../../util/collections.js';
import type { Home } from '../../util/environment.js';
import { readClone, readRules } from './clone.js';
import { overlaps } from './overlaps.js';
import { refreshInBackground } from './refresh.js';
import { joined, judge, type Verdict } from './verdict.js';

/** Each file is judged in the working tree that holds it, which need not be the one that the agent started in. */
export async function judgeEdit(typed: readonly string[], home: Home): Promise<Verdict> {
  // Writing to a link changes its target.
  const files = unique(typed.map((path) => realPath(resolve(home.cwd, path))));
  const verdicts = Array.from(groupBy(files, workingTreeOf), async ([root, inside]) => {
    if (root === undefined) return {};
    const paths = inside.map((file) => relative(root, file).replaceAll(sep, '/'));
    return judgeIn(root, paths, home);
  });
  return joined(await Promise.all(verdicts));
}

function workingTreeOf(path: string): string | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  return existsSync(join(folder, '.git')) ? folder : workingTreeOf(folder);
}

async function judgeIn(root: string, paths: string[], home: Home): Promise<Verdict> {
  const { env, cacheFolder } = home;
  const clone = await readClone(root);
  const rules = await readRules(clone, cacheFolder);
  const { branch } = clone;
  const verdict = await judge(clone, rules, { paths, branch, env });
  const question = { paths, own: [branch], head: 'HEAD', cacheFolder };
  const others = verdict.refusals.length > 0 ? {} : await overlaps(clone, rules, question);
  return joined([verdict, others, refreshInBackground(clone, home)]);
}
