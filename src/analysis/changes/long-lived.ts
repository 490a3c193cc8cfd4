import picomatch from 'picomatch';
import type { Config } from '../../platform/config/schema.js';

const USUAL = ['main', 'master', 'dev', 'develop', 'release/*', 'gh-pages'];

/** A long-lived branch is a base: a pull request into it is not stacked on the one that proposes it. */
export function longLivedTest({ branches }: Config, defaultBranch: string): (branch: string) => boolean {
  const matches = picomatch([...USUAL, ...branches.longLived], { bash: true, dot: true, nonegate: true });
  return (branch) => branch === defaultBranch || matches(branch);
}
