import { availableParallelism } from 'node:os';
import pMap from 'p-map';
import { TowerError } from '../../util/errors.js';

const WORKERS = Math.min(availableParallelism(), 8);
/** Fewer questions than this do not pay for starting another process. */
const SMALLEST_BATCH = 16;

/** Spreads questions over the cores, at most `largest` to a call, and returns each with its answer, in order. */
export async function inBatches<Question, Answer>(
  questions: readonly Question[],
  largest: number,
  ask: (batch: Question[]) => Promise<Answer[]>,
  smallest = SMALLEST_BATCH,
): Promise<[Question, Answer][]> {
  // Equal shares, so that no core waits for another's last batch.
  const shares = WORKERS * Math.max(1, Math.ceil(questions.length / (largest * WORKERS)));
  const size = Math.min(largest, Math.max(smallest, Math.ceil(questions.length / shares)));
  const batches = Array.from({ length: Math.ceil(questions.length / size) }, (_, index) =>
    questions.slice(index * size, (index + 1) * size),
  );
  async function answer(batch: Question[]): Promise<[Question, Answer][]> {
    const answers = await ask(batch);
    return batch.map((question, index) => [question, answered(answers[index])]);
  }
  return (await pMap(batches, answer, { concurrency: WORKERS })).flat();
}

/** A missing answer must never read as "no conflict". */
export function answered<Answer>(answer: Answer | undefined): Answer {
  if (answer === undefined) throw new TowerError('git gave fewer answers than the forecast asked for: try again');
  return answer;
}
