import { z } from 'zod';

export const breakagesSection = z
  .strictObject({
    enabled: z.boolean().default(true).describe('Whether the App and the Action look for them after the lane verdict.'),
  })
  .describe('Errors that appear only once changes are merged without a conflict.');
