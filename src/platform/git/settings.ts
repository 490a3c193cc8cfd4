import type { Git } from './git.js';

/** The settings whose keys match, in git's order. A switch that is written without a value has none. */
export async function readSettings(
  git: Git,
  keys: string,
  ...scope: string[]
): Promise<[key: string, value: string | undefined][]> {
  const entries = await git.fields(['config', '-z', ...scope, '--get-regexp', keys], { okCodes: [0, 1] });
  return entries.map((entry) => {
    const [key = '', ...lines] = entry.split('\n');
    return [key, lines.length > 0 ? lines.join('\n') : undefined];
  });
}

/** Empty when it is not set. */
export function readSetting(git: Git, key: string): Promise<string> {
  return git.text(['config', '--default=', '--get', key]);
}
