import { z } from 'zod';
import { unique } from '../../util/collections.js';
import { parseYaml, readDataFile } from '../../platform/data-files/data-file.js';
import { CONFIG_FILE, type Config } from '../../platform/config/schema.js';
import type { Git } from '../../platform/git/git.js';
import { commitFiles } from '../../platform/git/objects.js';
import { filingId } from '../shared/request-filing.js';

export type Contract = Config['subscriptions']['contracts'][number];

/** Loose, so that a mistake elsewhere in an old configuration does not hide the subscription in it. */
const pastConfig = z.object({
  subscriptions: z
    .object({ contracts: z.array(z.object({ from: z.string(), paths: z.array(z.string()) })).nullish() })
    .nullish(),
});

/** A subscription is its source and its paths. Whom it goes to may change. */
export function keyOf({ from, paths }: Pick<Contract, 'from' | 'paths'>): string {
  return filingId('contract', from.toLowerCase(), ...unique(paths).sort());
}

/** Since when, in seconds, the configuration at `sha` has held the subscription without a break. */
export async function subscribedAt(git: Git, sha: string, key: string): Promise<number> {
  const log = ['rev-list', '--first-parent', '--timestamp', sha, '--', CONFIG_FILE];
  const times: number[] = [];
  for (const line of await git.lines(log)) {
    const [time = '', commit = ''] = line.split(' ');
    const file = await readDataFile(commitFiles(git, commit), CONFIG_FILE, parseYaml, pastConfig);
    // A version that cannot be read unsubscribed nobody.
    if (file && file.problems.length > 0) continue;
    if (!file?.value?.subscriptions?.contracts?.some((contract) => keyOf(contract) === key)) break;
    times.push(Number(time));
  }
  return times.at(-1) ?? Number(await git.text(['log', '-1', '--format=%ct', sha]));
}
