import pMap from 'p-map';
import { messageOf, RateLimited } from '../base/errors.js';
import type { Item } from '../github/model.js';
import type { Reference } from '../github/references.js';
import { referenceText } from '../github/references.js';
import type { Capability, Finding } from '../rules/advice.js';
import { OVERRIDE_DEFINITION } from '../rules/override.js';
import { READS_AT_ONCE, type Snapshot, type Sources } from '../rules/snapshot.js';
import { paragraphs } from '../text/markdown.js';
import { count, listOf } from '../text/words.js';
import { DependencyGraph, type Needs } from './dependency-graph.js';
import { describeWait, unfinished } from './dependency-wording.js';

export type { Prerequisite } from './dependency-graph.js';

export interface Dependencies extends Needs {
  /** Something is unfinished or unknown, and no `tower:override` ends the wait. */
  waiting: boolean;
  /** With the item itself at both ends. */
  cycle: Reference[] | null;
  /** Why they could not be looked up this time. Nothing else is known then, and `waiting` is true. */
  failure?: string;
}

async function dependenciesOf(item: Item, graph: DependencyGraph): Promise<Dependencies | undefined> {
  const reference = graph.local(item.number);
  try {
    const needs = await graph.needsOf(reference);
    if (needs.prerequisites.length + needs.unnamed === 0) return undefined;
    const waiting = unfinished(needs).length + needs.unnamed > 0 && !(await graph.isOverridden(item));
    return { ...needs, waiting, cycle: waiting ? await graph.cycleThrough(reference) : null };
  } catch (error) {
    if (error instanceof RateLimited) throw error;
    return { prerequisites: [], unnamed: 0, waiting: true, cycle: null, failure: messageOf(error) };
  }
}

/** For the open issues and pull requests that have any. */
export function readDependencies(snapshot: Snapshot, sources: Sources): Promise<Map<number, Dependencies>> {
  return sources.github.once('dependencies', async () => {
    const graph = new DependencyGraph(snapshot, sources);
    const read = await pMap(
      [...snapshot.issues, ...snapshot.pulls],
      async (item) => ({ number: item.number, found: await dependenciesOf(item, graph) }),
      READS_AT_ONCE,
    );
    return new Map(read.flatMap(({ number, found }) => (found ? [[number, found] as const] : [])));
  });
}

/** Overrides and advisory mode are the verdict's business, so that the check can say what they cover. */
function findingsOf(pull: number, dependencies: Dependencies | undefined, home: string): Finding[] {
  if (!dependencies) return [];
  const wait = (headline: string, text: string): Finding[] => [
    { pull, level: 'wait', headline, markdown: paragraphs('### Prerequisites', text) },
  ];
  if (dependencies.failure !== undefined) {
    return wait('Prerequisites not checked yet', 'GitHub did not answer a look-up. The next run tries again.');
  }
  const names = unfinished(dependencies).map(({ reference }) => referenceText(reference, home));
  if (dependencies.unnamed > 0) names.push(count(dependencies.unnamed, 'unreadable prerequisite'));
  return names.length > 0 ? wait(`Waiting for ${listOf(names, 3)}`, describeWait(dependencies, home)) : [];
}

export const dependencyChecks: Capability = {
  name: 'dependencies',
  gatesChecks: true,
  async advise(snapshot, sources) {
    const all = await readDependencies(snapshot, sources);
    const findings = snapshot.pulls.flatMap(({ number }) =>
      findingsOf(number, all.get(number), snapshot.repository.fullName),
    );
    const failures = [...all].flatMap(([number, { failure }]) =>
      failure === undefined ? [] : `prerequisites of #${number}: ${failure}`,
    );
    return { findings, failures, labels: findings.length > 0 ? [OVERRIDE_DEFINITION] : [] };
  },
};
