import { z } from 'zod';

export const stalledSection = z
  .strictObject({
    hours: z
      .number()
      .positive()
      .max(876_000)
      .default(24)
      .describe('Hours without a commit, comment or assignment until claimed work is stalled. Fractions are allowed.'),
    release: z
      .boolean()
      .default(false)
      .describe('Whether stalled work is unassigned and offered again, with a notice of how to resume it.'),
  })
  .describe('When claimed work counts as stalled, and what happens then.');
