import { z } from 'zod';
import { orBlank } from '../../data-files/shape.js';

export const branchesSection = z
  .strictObject({
    longLived: orBlank(z.array(z.string().trim().min(1).max(255)).default([])).describe(
      'Names and globs of long-lived branches, besides the default branch, `main`, `master`, `dev`, `develop`, `release/*` and `gh-pages`.',
    ),
  })
  .describe('Which branches are bases, and not work that others are stacked on.');
