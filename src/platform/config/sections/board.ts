import { z } from 'zod';

export const boardSection = z
  .strictObject({
    issue: z.boolean().default(false).describe('Whether the board is kept in one issue that updates itself.'),
  })
  .describe("The overview of every team's work.");
