import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

const keywords = orBlank(z.array(z.string().trim().min(1).max(200)).default([]));

export const triageSection = z
  .strictObject({
    keywords: orBlank(z.record(z.string(), keywords).default({})).describe(
      "By team name, whole words and phrases that mark an issue as that team's.",
    ),
    holdMislabelled: z
      .boolean()
      .default(false)
      .describe("Whether an issue whose evidence lies in another team's lane also gets `status:blocked`."),
  })
  .describe('How issues get their team.');
