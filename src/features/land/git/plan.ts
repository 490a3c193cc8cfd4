import { type CheckingOptions, Unfinished } from '../../../analysis/breakages/search/types.js';
import { runCommand } from '../../../analysis/breakages/search/verify.js';
import { count, listOf } from '../../../util/text/words.js';
import { nextStep, type TestResult } from '../bisect.js';
import type { Hopeful } from './hopefuls.js';
import { type Ground, type Line, lineUp } from './line.js';

/** What the user's command has shown so far. It outlasts a plan, which is made again when the base moves. */
export interface Verification {
  verify: NonNullable<CheckingOptions['verify']>;
  /** By tree, one for each run. */
  results: (TestResult & { message: string })[];
  /** The reason, by commit. */
  blamed: Map<string, string>;
}

export interface LandVerdict {
  ref: string;
  sha: string;
  verdict: 'land' | 'wait';
  reason: string;
  /** Whether this run put it in the base. */
  done: boolean;
}

async function test({ checking }: Ground, tree: string, { verify, results }: Verification): Promise<void> {
  const [failure] = await runCommand(checking.workspace, tree, verify).catch((error: unknown) => {
    if (error instanceof Unfinished) return [error];
    throw error;
  });
  results.push({ state: tree, passed: !failure, message: failure?.message ?? '' });
}

/** Tests until the line passes, the base is seen to fail, or one more change is blamed. */
async function testLine(ground: Ground, line: Line, verification: Verification): Promise<Line | 'blamed'> {
  const { base } = ground;
  const { results, blamed } = verification;
  const trees = [base, ...line.merged].map(({ tree }) => tree);
  const failureOf = (tree: string): string | undefined => results.find(({ state }) => state === tree)?.message;
  for (;;) {
    const step = nextStep(trees, results, { blamed: blamed.size });
    const culprit = line.merged[step.passed];
    if (step.next === 'test') {
      ground.onProgress(`Verifying ${base.name} with ${count(step.count, 'change')}, run ${results.length + 1}`);
      await test(ground, trees[step.count] ?? base.tree, verification);
    } else if (!culprit) return line;
    else if (step.next === 'blame') {
      const ahead = step.passed > 0 ? ` and the ${count(step.passed, 'change')} ahead of it` : '';
      blamed.set(
        culprit.hopeful.sha,
        `--verify fails when it is merged with ${base.name}${ahead}: ${failureOf(culprit.tree)}`,
      );
      return 'blamed';
    } else {
      const reason = `${base.name} already fails --verify by itself, so land its fix first: ${failureOf(base.tree)}`;
      return { merged: [], waits: new Map([...line.waits, ...line.merged.map((it) => [it.hopeful, reason] as const)]) };
    }
  }
}

/** A line of which every step has passed the checkers, and whose end has passed the user's command. */
export async function planLanding(
  ground: Ground,
  hopefuls: readonly Hopeful[],
  verification?: Verification,
): Promise<Line> {
  const blameOf = ({ sha }: Hopeful): string | undefined => verification?.blamed.get(sha);
  for (;;) {
    const checked = await lineUp(ground, hopefuls, { excluded: blameOf, checkers: true });
    const result = verification ? await testLine(ground, checked, verification) : checked;
    if (result !== 'blamed') return result;
    // Each blame changes every later tree, so the checkers wait until the other bad changes are out too.
    const quick = { excluded: (it: Hopeful) => blameOf(it) ?? checked.waits.get(it), checkers: false };
    let more = true;
    while (more && verification) {
      more = (await testLine(ground, await lineUp(ground, hopefuls, quick), verification)) === 'blamed';
    }
  }
}

/** Those that land, in order, and then those that wait. */
export function verdictsOf({ merged, waits }: Line): LandVerdict[] {
  const verdictOf = ({ ref, sha }: Hopeful, verdict: LandVerdict['verdict'], reason: string): LandVerdict => ({
    ref,
    sha,
    verdict,
    reason,
    done: false,
  });
  const landing = merged.map(({ hopeful, paths, resolved }) => {
    if (paths.length === 0) return verdictOf(hopeful, 'land', 'The changes ahead of it hold all of its work.');
    const how = resolved.length > 0 ? `once its conflicts in ${listOf(resolved, 3)} are resolved` : 'cleanly';
    return verdictOf(hopeful, 'land', `It merges ${how}.`);
  });
  const rest = Array.from(waits, ([hopeful, reason]) => {
    const carrier = merged.find((other) => other.hopeful.commits.has(hopeful.sha))?.hopeful;
    return carrier
      ? verdictOf(hopeful, 'land', `Its commits are part of ${carrier.ref}.`)
      : verdictOf(hopeful, 'wait', reason);
  });
  return [...landing, ...rest.filter((it) => it.verdict === 'land'), ...rest.filter((it) => it.verdict === 'wait')];
}
