import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

export const skillsSection = z
  .strictObject({
    catalogues: orBlank(z.array(z.string().trim().min(1)).default([])).describe(
      'Git repositories that collect skills, each as `owner/name`, a git URL or a path. `skills publish` offers to the first.',
    ),
  })
  .describe('Where `skills` looks besides the known squads.');
