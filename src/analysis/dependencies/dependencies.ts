import pMap from 'p-map';
import type { Capability, Finding } from '../../features/shared/advice.js';
import type { Snapshot } from '../../features/shared/snapshot.js';
import { isIdle } from '../../platform/forge/idle.js';
import type { Item } from '../../platform/forge/model.js';
import { type Reference, referenceText } from '../../platform/forge/references.js';
import { READS_AT_ONCE, type Sources } from '../../platform/forge/sources.js';
import { messageOf, RateLimited } from '../../util/errors.js';
import { oncePer } from '../../util/once.js';
import { paragraphs } from '../../util/text/markdown.js';
import { count, listOf } from '../../util/text/words.js';
import { OVERRIDE_DEFINITION } from '../lanes/override.js';
import { type Cycle, findCycles, type Waiter } from './cycles.js';
import { DependencyGraph, type Needs } from './graph.js';
import { keyOf } from './text.js';
import { describeWait, unfinished } from './wording.js';

export type { Prerequisite } from './graph.js';

export interface Dependencies extends Needs {
  /** Something is unfinished or unknown, and no `tower:override` ends the wait. */
  waiting: boolean;
  cycle: Cycle | null;
  /** Why they could not be looked up this time. Nothing else is known then, and `waiting` is true. */
  failure?: string;
}

function unknown(error: unknown): Dependencies {
  if (error instanceof RateLimited) throw error;
  return { prerequisites: [], unnamed: 0, waiting: true, cycle: null, failure: messageOf(error) };
}

async function dependenciesOf(item: Item, graph: DependencyGraph): Promise<Dependencies | undefined> {
  const needs = await graph.needsOf(graph.local(item.number));
  if (needs.prerequisites.length + needs.unnamed === 0) return undefined;
  const waiting = unfinished(needs).length + needs.unnamed > 0 && !(await graph.isOverridden(item));
  return { ...needs, waiting, cycle: null };
}

async function noteCycles(all: Map<number, Dependencies>, graph: DependencyGraph, snapshot: Snapshot): Promise<void> {
  // A long cycle is named at the first of these, which should be one that may get a comment.
  const idle = (item: Item): number => Number(isIdle(item, snapshot.now));
  const starts = [...snapshot.issues.toSorted((a, b) => idle(a) - idle(b) || a.number - b.number), ...snapshot.pulls]
    .filter(({ number }) => all.get(number)?.waiting && all.get(number)?.failure === undefined)
    .map(({ number }) => graph.local(number));
  const searched = new Set(starts.map(keyOf));
  const waits = new Map<string, Reference[]>();
  async function search(reference: Reference): Promise<Waiter[]> {
    try {
      for (const [key, awaited] of await graph.waitsFrom(reference, searched)) waits.set(key, awaited);
      return [{ reference, awaits: await graph.openPrerequisites(reference) }];
    } catch (error) {
      all.set(reference.number, unknown(error));
      return [];
    }
  }
  const cycles = findCycles((await pMap(starts, search, READS_AT_ONCE)).flat(), waits);
  for (const [number, dependencies] of all) dependencies.cycle = cycles.get(number) ?? null;
}

/** For the open issues and pull requests that have any. */
export const readDependencies = oncePer(
  async (snapshot: Snapshot, sources: Sources): Promise<Map<number, Dependencies>> => {
    const graph = new DependencyGraph(snapshot, sources);
    const read = await pMap(
      [...snapshot.issues, ...snapshot.pulls],
      async (item) => ({ number: item.number, found: await dependenciesOf(item, graph).catch(unknown) }),
      READS_AT_ONCE,
    );
    const all = new Map(read.flatMap(({ number, found }) => (found ? [[number, found] as const] : [])));
    await noteCycles(all, graph, snapshot);
    return all;
  },
);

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
