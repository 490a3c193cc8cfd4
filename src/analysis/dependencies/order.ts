import pMap from 'p-map';
import type { Config } from '../../platform/config/schema.js';
import { ForgeError } from '../../platform/forge/errors.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Issue, Item } from '../../platform/forge/model.js';
import type { Reference } from '../../platform/forge/references.js';
import { fullName } from '../../platform/forge/repo-name.js';
import { READS_AT_ONCE } from '../../platform/forge/sources.js';
import { unique } from '../../util/collections.js';
import { sameName } from '../../util/text/words.js';
import { isOverridden } from '../lanes/override.js';
import { statedPrerequisites } from './text.js';

interface Landing extends Item {
  closes: number[];
  candidate: { ref: string };
}

/** No branch can have this name, so a change that must land after it stays out of the order. */
const NOT_PROPOSED = '~not proposed';

/**
 * For each pull request, the refs that must land before it. Only open items of this repository have a place in its
 * order; the check speaks for the other prerequisites.
 */
export async function readLandsAfter(
  forge: Forge,
  pulls: readonly Landing[],
  openItems: readonly Issue[],
  config: Config,
): Promise<Map<number, string[]>> {
  const home = fullName(forge.name);
  const open = new Map(openItems.map((item) => [item.number, item]));

  function refThatEnds(number: number): string[] {
    const closers = pulls.filter(({ closes }) => closes.includes(number));
    const pull = pulls.find((each) => each.number === number) ?? closers[0];
    if (pull) return [pull.candidate.ref];
    return open.has(number) ? [NOT_PROPOSED] : [];
  }

  async function after(pull: Landing): Promise<string[]> {
    if (await isOverridden(forge, pull, config)) return [];
    const issues: Issue[] = [];
    for (const issue of pull.closes.flatMap((number) => open.get(number) ?? [])) {
      if (!(await isOverridden(forge, issue, config))) issues.push(issue);
    }
    const named: Reference[] = [pull, ...issues].flatMap(({ body }) => statedPrerequisites(body, home));
    for (const issue of issues) named.push(...(await forge.issues.blockedBy(issue)).references);
    const numbers = named.filter(({ repository }) => sameName(repository, home)).map(({ number }) => number);
    return unique(
      numbers.filter((number) => number !== pull.number && !pull.closes.includes(number)).flatMap(refThatEnds),
    );
  }

  /** The rules meet the same failure and report it. Here it must only not read as "none". */
  function unknown(error: unknown): string[] {
    if (error instanceof ForgeError) return [NOT_PROPOSED];
    throw error;
  }

  const entries = await pMap(
    pulls,
    async (pull) => [pull.number, await after(pull).catch(unknown)] as const,
    READS_AT_ONCE,
  );
  return new Map(entries.filter(([, refs]) => refs.length > 0));
}
