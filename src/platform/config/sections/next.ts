import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

const label = z.string().trim().min(1);
const USUAL = [['p0', 'critical', 'urgent', 'highest'], ['p1', 'high'], ['p2', 'medium', 'normal'], 'p3', 'p4'];

export const nextSection = z
  .strictObject({
    priorities: orBlank(z.array(z.union([label, z.array(label)])).default(USUAL)).describe(
      'Labels that put an issue first, the most urgent first. A list within the list holds equals. Letter case, punctuation and the word `priority` are ignored.',
    ),
    last: orBlank(z.array(label).default(['low', 'lowest'])).describe(
      'Labels that put an issue after those without a priority.',
    ),
  })
  .describe('The order in which ready issues are offered.');
