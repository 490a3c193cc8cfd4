import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

export const landingSection = z
  .strictObject({
    holdLabels: orBlank(z.array(z.string().trim().min(1)).default(['do-not-merge', 'status:blocked'])).describe(
      'A pull request with one of these labels is not ready, and stays out of the queue.',
    ),
  })
  .describe('When a change is ready to land.');
