import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';
import { MERGE_METHODS } from '../../forge/model.js';

const train = z
  .strictObject({
    checks: orBlank(z.array(z.string().trim().min(1)).default([])).describe(
      'The checks that a batch must pass on the branch `squad-tower/train/BASE` before it lands. Naming one turns the train on.',
    ),
    size: z.int().min(1).max(40).default(20).describe('The most pull requests in one batch.'),
  })
  .describe("A merge train on the repository's own CI.");

export const landingSection = z
  .strictObject({
    holdLabels: orBlank(z.array(z.string().trim().min(1)).default(['do-not-merge', 'status:blocked'])).describe(
      'A pull request with one of these labels is not ready, and stays out of the queue.',
    ),
    teams: orBlank(z.array(z.string().trim().min(1)).default([])).describe(
      'Teams whose ready pull requests land unasked, if they come from a branch of this repository and their author may land.',
    ),
    method: z
      .enum(MERGE_METHODS)
      .optional()
      .describe('How a pull request is merged. Default: the first of these that the repository allows.'),
    train: orBlank(train.prefault({})),
  })
  .describe('When a change is ready to land, and how it lands on GitHub.');
