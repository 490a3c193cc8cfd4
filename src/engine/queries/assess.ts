import type { Assessment } from '../../analysis/assessment/assessment.js';
import type { DeepOptions } from '../../analysis/assessment/deep.js';
import type { Examination } from '../../analysis/assessment/examine.js';

/** With `deep` it looks for breakages too. Only then is that code loaded. */
export async function assessAsAsked(examination: Examination, deep: DeepOptions | undefined): Promise<Assessment> {
  if (deep) return (await import('../../analysis/assessment/deep.js')).assessDeeply(examination, deep);
  return (await import('../../analysis/assessment/assessment.js')).assess(examination);
}
