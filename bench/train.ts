/** CI runs that the merge train spends, beside a queue that tests one change at a time. Arguments: changes, seed. */
import assert from 'node:assert/strict';
import { simulateLanding } from '../test/features/land/hosted-world.js';
import { show, wholeNumber } from './figures.js';
import { withStage } from './stage.js';

export async function run([changes = '200', seed = '1']: string[]): Promise<void> {
  const size = { agents: 12, changes: wholeNumber('changes', changes, 10, 1000), seed };
  const result = await withStage((stage) => simulateLanding(stage.hub, () => stage.folder(), size, console.error));
  show('Changes landed', `${result.landed} of ${changes}, in ${result.rounds} rounds`);
  show('CI runs on the train', String(result.ciRuns));
  show('CI runs, first in first out', String(result.ciRunsInTurn));
  show('Runs cut off, and pushes during merges', `${result.cutOffs} and ${result.pushesDuringMerges}`);
  assert.deepEqual(result.faults, []);
}
