import type { WhoQuestion, WhoResult } from '../../features/who/types.js';
import type { Home } from '../../util/environment.js';
import { targetNamed } from './github-target.js';

/** With `repo` it asks GitHub, whose client is loaded only then. */
export async function askWho(
  home: Home,
  { repo, ...asked }: Pick<WhoQuestion, 'paths' | 'base' | 'as' | 'check' | 'onNote'> & { repo?: string },
): Promise<WhoResult> {
  const question = { ...asked, ...home };
  if (repo === undefined) return (await import('./who-git.js')).whoGit(question);
  return (await import('./who-github.js')).whoGitHub({ ...question, ...targetNamed(home, repo) });
}
