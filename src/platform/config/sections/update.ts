import { z } from 'zod';

export const updateSection = z
  .strictObject({
    auto: z
      .boolean()
      .default(false)
      .describe('Whether the base is merged, unasked, into a pull request whose conflicts `merge=union` all resolves.'),
  })
  .describe('When pull requests are brought up to date with their base.');
